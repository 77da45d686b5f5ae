<web-app xmlns="https://jakarta.ee/xml/ns/jakartaee" version="5.0" metadata-complete="true">
  <servlet>
    <servlet-name>shop</servlet-name>
    <servlet-class>shop.TomcatShop</servlet-class>
  </servlet>
  <servlet-mapping>
    <servlet-name>shop</servlet-name>
    <url-pattern>/*</url-pattern>
  </servlet-mapping>
</web-app>
