<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
         xsi:schemaLocation="http://maven.apache.org/POM/4.0.0 https://maven.apache.org/xsd/maven-4.0.0.xsd">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>io.tideline</groupId>
    <artifactId>tideline</artifactId>
    <version>0.1.0-SNAPSHOT</version>
  </parent>
  <artifactId>tideline-example-checks</artifactId>
  <description>Puts the projects that have a user's plain POM through Error Prone. .ci/examples runs it.</description>

  <dependencies>
    <dependency>
      <groupId>io.tideline</groupId>
      <artifactId>tideline-testkit</artifactId>
      <version>${project.version}</version>
    </dependency>
    <dependency>
      <groupId>io.tideline</groupId>
      <artifactId>tideline-client</artifactId>
    </dependency>
    <dependency>
      <groupId>io.grpc</groupId>
      <artifactId>grpc-services</artifactId>
    </dependency>
    <dependency>
      <groupId>org.springframework.boot</groupId>
      <artifactId>spring-boot-starter-kafka</artifactId>
      <version>4.2.0</version>
    </dependency>
    <dependency>
      <groupId>org.springframework.boot</groupId>
      <artifactId>spring-boot-test</artifactId>
      <version>4.2.0</version>
    </dependency>
  </dependencies>

  <build>
    <directory>../target/example-checks</directory>
    <plugins>
      <plugin>
        <artifactId>maven-compiler-plugin</artifactId>
        <executions>
          <execution>
            <id>default-testCompile</id>
            <configuration>
              <compileSourceRoots>
                <root>${project.basedir}/../examples</root>
                <root>${project.basedir}/../testkit-jar/compatibility/src</root>
              </compileSourceRoots>
            </configuration>
          </execution>
        </executions>
      </plugin>
    </plugins>
  </build>
</project>
