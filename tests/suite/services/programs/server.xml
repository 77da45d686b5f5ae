<Server port="-1">
  <Service name="Catalina">
    <Connector address="127.0.0.1" port="@PORT@" executorTerminationTimeoutMillis="100"/>
    <Engine name="Catalina" defaultHost="localhost">
      <Host name="localhost" autoDeploy="false" deployOnStartup="false">
        <Context path="" docBase="ROOT" unloadDelay="${unload.delay}">
          <JarScanner scanClassPath="false"/>
        </Context>
      </Host>
    </Engine>
  </Service>
</Server>
