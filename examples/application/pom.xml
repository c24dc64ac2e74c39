<?xml version="1.0" encoding="UTF-8"?>
<!-- A project of its own, as yours would be. After `mvn install` in Sluice's checkout:
       mvn compile exec:exec -Dtables=/tmp/flights -->
<project xmlns="http://maven.apache.org/POM/4.0.0"
         xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
         xsi:schemaLocation="http://maven.apache.org/POM/4.0.0 https://maven.apache.org/xsd/maven-4.0.0.xsd">
  <modelVersion>4.0.0</modelVersion>

  <groupId>com.example</groupId>
  <artifactId>flights</artifactId>
  <version>1</version>

  <properties>
    <maven.compiler.release>17</maven.compiler.release>
    <project.build.sourceEncoding>UTF-8</project.build.sourceEncoding>
    <tables>${project.build.directory}/tables</tables>
  </properties>

  <dependencies>
    <!-- Spark comes before Delta, so that its versions of their common libraries win. -->
    <dependency>
      <groupId>org.apache.spark</groupId>
      <artifactId>spark-sql_2.13</artifactId>
      <version>4.1.4</version>
    </dependency>
    <dependency>
      <groupId>io.delta</groupId>
      <artifactId>delta-spark_4.1_2.13</artifactId>
      <version>4.4.1</version>
    </dependency>
    <dependency>
      <groupId>io.sluice</groupId>
      <artifactId>sluice_2.13</artifactId>
      <version>0.1.0-SNAPSHOT</version>
    </dependency>
  </dependencies>

  <build>
    <sourceDirectory>../src/main/java</sourceDirectory>
    <plugins>
      <plugin>
        <artifactId>maven-resources-plugin</artifactId>
        <version>3.3.1</version>
      </plugin>
      <plugin>
        <artifactId>maven-compiler-plugin</artifactId>
        <version>3.16.0</version>
        <configuration>
          <!-- It only annotates the package for the linters of Sluice's own build. -->
          <excludes>
            <exclude>**/package-info.java</exclude>
          </excludes>
        </configuration>
      </plugin>
      <plugin>
        <groupId>org.codehaus.mojo</groupId>
        <artifactId>exec-maven-plugin</artifactId>
        <version>3.5.0</version>
        <configuration>
          <executable>${java.home}/bin/java</executable>
          <arguments>
            <argument>@../../config/spark-jvm.args</argument>
            <argument>-Dspark.ui.enabled=false</argument>
            <argument>-classpath</argument>
            <classpath/>
            <argument>io.sluice.examples.Flights</argument>
            <argument>../flights/data</argument>
            <argument>${tables}</argument>
          </arguments>
        </configuration>
      </plugin>
    </plugins>
  </build>
</project>
