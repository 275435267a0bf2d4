<?xml version="1.0" encoding="UTF-8"?>
<!-- The layout that IsolatingClassLoader reads: the public package at the root, and a folder for each library. -->
<assembly xmlns="http://maven.apache.org/ASSEMBLY/2.2.0" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
          xsi:schemaLocation="http://maven.apache.org/ASSEMBLY/2.2.0 https://maven.apache.org/xsd/assembly-2.2.0.xsd">
  <id>testkit</id>
  <formats>
    <format>jar</format>
  </formats>
  <includeBaseDirectory>false</includeBaseDirectory>

  <files>
    <file>
      <source>src/assembly/NOTICE.txt</source>
      <outputDirectory>META-INF/tideline</outputDirectory>
    </file>
    <!-- Only this jar names the provider, because the tideline command logs with Logback. -->
    <file>
      <source>src/assembly/org.slf4j.spi.SLF4JServiceProvider</source>
      <outputDirectory>META-INF/tideline/tideline-testkit-core/META-INF/services</outputDirectory>
    </file>
  </files>

  <dependencySets>
    <dependencySet>
      <useProjectArtifact>false</useProjectArtifact>
      <includes>
        <include>io.tideline:tideline-testkit-core</include>
      </includes>
      <unpack>true</unpack>
      <unpackOptions>
        <includes>
          <include>io/tideline/testkit/*.class</include>
          <include>META-INF/spring.factories</include>
          <include>META-INF/spring.factories</include>
        </includes>
      </unpackOptions>
    </dependencySet>
    <dependencySet>
      <useProjectArtifact>false</useProjectArtifact>
      <outputDirectory>META-INF/tideline/${artifact.artifactId}</outputDirectory>
      <!-- These hold only annotations, which no JVM needs. -->
      <excludes>
        <exclude>com.google.android:annotations</exclude>
        <exclude>com.google.code.findbugs:jsr305</exclude>
        <exclude>com.google.errorprone:error_prone_annotations</exclude>
        <exclude>com.google.j2objc:j2objc-annotations</exclude>
        <exclude>org.apache.yetus:audience-annotations</exclude>
        <exclude>org.codehaus.mojo:animal-sniffer-annotations</exclude>
        <exclude>org.jspecify:jspecify</exclude>
      </excludes>
      <unpack>true</unpack>
      <unpackOptions>
        <excludes>
          <exclude>**/module-info.class</exclude>
          <exclude>io/tideline/testkit/*.class</exclude>
        </excludes>
      </unpackOptions>
    </dependencySet>
  </dependencySets>
</assembly>
