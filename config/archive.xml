<?xml version="1.0" encoding="UTF-8"?>
<!-- The archive that runs pipelines with Java alone. Paths start at the connector's folder. -->
<assembly xmlns="http://maven.apache.org/ASSEMBLY/2.2.0"
          xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
          xsi:schemaLocation="http://maven.apache.org/ASSEMBLY/2.2.0 https://maven.apache.org/xsd/assembly-2.2.0.xsd">
  <id>archive</id>
  <!-- Nearly all of it is jars, which do not compress. -->
  <formats>
    <format>tar</format>
  </formats>

  <files>
    <file>
      <source>${project.build.directory}/${project.build.finalName}.jar</source>
      <outputDirectory>lib</outputDirectory>
    </file>
    <file>
      <source>src/main/resources/META-INF/NOTICE</source>
    </file>
    <file>
      <source>${project.build.directory}/licenses/THIRD-PARTY.txt</source>
    </file>
  </files>

  <fileSets>
    <fileSet>
      <directory>${project.basedir}/..</directory>
      <outputDirectory>.</outputDirectory>
      <includes>
        <include>CHANGELOG.md</include>
        <include>LICENSE</include>
        <include>README.md</include>
        <include>bin/**</include>
        <include>config/spark-jvm.args</include>
        <include>docs/**</include>
        <include>examples/**</include>
      </includes>
      <excludes>
        <exclude>examples/pom.xml</exclude>
        <exclude>**/target/**</exclude>
        <exclude>**/.sluice/**</exclude>
        <exclude>**/spark-warehouse/**</exclude>
      </excludes>
    </fileSet>
  </fileSets>

  <dependencySets>
    <dependencySet>
      <outputDirectory>lib/spark</outputDirectory>
      <scope>provided</scope>
      <useProjectArtifact>false</useProjectArtifact>
    </dependencySet>
  </dependencySets>
</assembly>
