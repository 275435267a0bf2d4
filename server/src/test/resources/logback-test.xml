<configuration>
  <appender name="out" class="ch.qos.logback.core.ConsoleAppender">
    <encoder>
      <pattern>%d{HH:mm:ss.SSS} %level [%thread] %logger{0}: %msg%n</pattern>
    </encoder>
  </appender>
  <logger name="io.tideline" level="INFO"/>
  <root level="WARN">
    <appender-ref ref="out"/>
  </root>
</configuration>
