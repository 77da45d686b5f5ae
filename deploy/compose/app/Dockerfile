FROM node:24-slim
COPY --from=lastgasp /lastgasp /usr/local/bin/lastgasp
COPY server.cjs /app/
USER node
ENTRYPOINT ["lastgasp", "run", "--"]
CMD ["node", "/app/server.cjs"]
