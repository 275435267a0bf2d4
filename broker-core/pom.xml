<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
         xsi:schemaLocation="http://maven.apache.org/POM/4.0.0 https://maven.apache.org/xsd/maven-4.0.0.xsd">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>io.tideline</groupId>
    <artifactId>tideline</artifactId>
    <version>0.1.0-SNAPSHOT</version>
  </parent>
  <artifactId>tideline-broker-core</artifactId>
  <description>One partition's log on disk.</description>

  <dependencies>
    <dependency>
      <groupId>io.tideline</groupId>
      <artifactId>tideline-common</artifactId>
    </dependency>
    <dependency>
      <groupId>io.tideline</groupId>
      <artifactId>tideline-proto</artifactId>
      <type>test-jar</type>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>com.google.code.gson</groupId>
      <artifactId>gson</artifactId>
      <scope>test</scope>
    </dependency>
  </dependencies>

  <build>
    <plugins>
      <plugin>
        <artifactId>maven-jar-plugin</artifactId>
        <executions>
          <execution>
            <goals>
              <goal>test-jar</goal>
            </goals>
            <configuration>
              <!-- Other modules resolve this jar even when their tests are skipped. -->
              <skip>false</skip>
            </configuration>
          </execution>
        </executions>
      </plugin>
    </plugins>
  </build>

  <profiles>
    <!-- docs/verification.md says how to run it. -->
    <profile>
      <id>fuzz</id>
      <properties>
        <fuzz.target>BatchFuzzer</fuzz.target>
        <fuzz.seconds>60</fuzz.seconds>
      </properties>
      <dependencies>
        <dependency>
          <groupId>com.code-intelligence</groupId>
          <artifactId>jazzer</artifactId>
          <version>0.30.0</version>
          <scope>test</scope>
        </dependency>
      </dependencies>
      <build>
        <plugins>
          <plugin>
            <groupId>org.codehaus.mojo</groupId>
            <artifactId>exec-maven-plugin</artifactId>
            <version>3.6.3</version>
            <executions>
              <execution>
                <phase>test</phase>
                <goals>
                  <goal>exec</goal>
                </goals>
                <configuration>
                  <executable>${java.home}/bin/java</executable>
                  <workingDirectory>${project.build.directory}</workingDirectory>
                  <classpathScope>test</classpathScope>
                  <arguments>
                    <argument>-Xmx512m</argument>
                    <argument>-classpath</argument>
                    <classpath/>
                    <argument>com.code_intelligence.jazzer.Jazzer</argument>
                    <argument>--target_class=io.tideline.log.${fuzz.target}</argument>
                    <argument>--instrumentation_includes=io.tideline.log.**:io.tideline.record.**</argument>
                    <argument>-max_total_time=${fuzz.seconds}</argument>
                    <argument>-timeout=10</argument>
                    <argument>-artifact_prefix=${project.basedir}/src/test/resources/fuzz/${fuzz.target}-</argument>

                    <argument>fuzz-corpus/${fuzz.target}</argument>
                  </arguments>
                </configuration>
              </execution>
            </executions>
          </plugin>
        </plugins>
      </build>
    </profile>
  </profiles>
</project>
