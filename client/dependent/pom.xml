<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
         xsi:schemaLocation="http://maven.apache.org/POM/4.0.0 https://maven.apache.org/xsd/maven-4.0.0.xsd">
  <modelVersion>4.0.0</modelVersion>

  <groupId>io.tideline</groupId>
  <artifactId>tideline-client-dependent</artifactId>
  <version>0.1.0-SNAPSHOT</version>
  <packaging>pom</packaging>
  <description>
    Checks which jars a user's project gets with the client. Like such a project it has no parent, so our managed versions
    do not reach it. Run: mvn -f client/dependent/pom.xml validate
  </description>

  <!-- This lets Maven find the client's poms without an install. -->
  <modules>
    <module>../..</module>
  </modules>

  <dependencies>
    <dependency>
      <groupId>io.tideline</groupId>
      <artifactId>tideline-client</artifactId>
      <version>${project.version}</version>
    </dependency>
  </dependencies>

  <build>
    <plugins>
      <plugin>
        <artifactId>maven-enforcer-plugin</artifactId>
        <version>3.6.3</version>
        <executions>
          <execution>
            <goals>
              <goal>enforce</goal>
            </goals>
            <configuration>
              <rules>
                <requireSameVersions>
                  <dependencies>
                    <dependency>io.netty:*</dependency>
                  </dependencies>
                </requireSameVersions>
                <bannedDependencies>
                  <message>The client has a new dependency. Exclude it, or list it here and count it in docs/client.md.</message>
                  <excludes>
                    <exclude>*</exclude>
                  </excludes>
                  <includes>
                    <include>io.tideline:tideline-client</include>
                    <include>io.tideline:tideline-common</include>
                    <include>io.tideline:tideline-proto</include>
                    <include>io.grpc:grpc-api</include>
                    <include>io.grpc:grpc-core</include>
                    <include>io.grpc:grpc-netty</include>
                    <include>io.grpc:grpc-protobuf</include>
                    <include>io.grpc:grpc-protobuf-lite</include>
                    <include>io.grpc:grpc-stub</include>
                    <include>io.grpc:grpc-util</include>
                    <include>io.perfmark:perfmark-api</include>
                    <include>com.google.code.gson:gson</include>
                    <include>com.google.guava:failureaccess</include>
                    <include>com.google.guava:guava</include>
                    <include>com.google.protobuf:protobuf-java</include>
                    <include>io.netty:netty-buffer</include>
                    <include>io.netty:netty-codec-base</include>
                    <include>io.netty:netty-codec-compression</include>
                    <include>io.netty:netty-codec-http</include>
                    <include>io.netty:netty-codec-http2</include>
                    <include>io.netty:netty-codec-socks</include>
                    <include>io.netty:netty-common</include>
                    <include>io.netty:netty-handler</include>
                    <include>io.netty:netty-handler-proxy</include>
                    <include>io.netty:netty-resolver</include>
                    <include>io.netty:netty-transport</include>
                    <include>io.netty:netty-transport-classes-epoll</include>
                    <include>io.netty:netty-transport-native-epoll</include>
                    <include>io.netty:netty-transport-native-unix-common</include>
                    <include>io.micrometer:micrometer-commons</include>
                    <include>io.micrometer:micrometer-core</include>
                    <include>io.micrometer:micrometer-observation</include>
                    <include>org.hdrhistogram:HdrHistogram</include>
                    <include>at.yawk.lz4:lz4-java</include>
                    <include>com.github.luben:zstd-jni</include>
                    <include>org.xerial.snappy:snappy-java</include>
                    <include>org.jspecify:jspecify</include>
                    <include>org.slf4j:slf4j-api</include>
                  </includes>
                </bannedDependencies>
              </rules>
            </configuration>
          </execution>
        </executions>
      </plugin>
    </plugins>
  </build>
</project>
