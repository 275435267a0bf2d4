<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
         xsi:schemaLocation="http://maven.apache.org/POM/4.0.0 https://maven.apache.org/xsd/maven-4.0.0.xsd">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>io.tideline</groupId>
    <artifactId>tideline</artifactId>
    <version>0.1.0-SNAPSHOT</version>
  </parent>
  <artifactId>tideline-chaos</artifactId>
  <description>Fault schedules, workloads, checkers and the report.</description>

  <dependencies>
    <dependency>
      <groupId>io.tideline</groupId>
      <artifactId>tideline-testkit-core</artifactId>
    </dependency>
    <dependency>
      <groupId>org.hdrhistogram</groupId>
      <artifactId>HdrHistogram</artifactId>
    </dependency>
    <dependency>
      <groupId>io.tideline</groupId>
      <artifactId>tideline-proto</artifactId>
      <type>test-jar</type>
      <scope>test</scope>
    </dependency>
  </dependencies>
</project>
