<?xml version="1.0" encoding="UTF-8"?>
<!-- Build with: mvn package -Dweft.home=WEFT'S FOLDER -->
<project xmlns="http://maven.apache.org/POM/4.0.0"
         xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
         xsi:schemaLocation="http://maven.apache.org/POM/4.0.0 http://maven.apache.org/xsd/maven-4.0.0.xsd">
  <modelVersion>4.0.0</modelVersion>

  <groupId>example</groupId>
  <artifactId>phone-region</artifactId>
  <version>1</version>

  <properties>
    <maven.compiler.release>17</maven.compiler.release>
    <project.build.sourceEncoding>UTF-8</project.build.sourceEncoding>
  <weft.api>${weft.home}/spark-app/api/target/weft-api-0.1.0.jar</weft.api>
  </properties>

  <profiles>
    <profile>
      <id>unpacked-archive</id>
      <activation><file><exists>${weft.home}/lib/weft-api.jar</exists></file></activation>
      <properties><weft.api>${weft.home}/lib/weft-api.jar</weft.api></properties>
    </profile>
  </profiles>

  <dependencies>
    <!-- Weft provides these two at run time. -->
    <dependency>
      <groupId>dev.weft</groupId>
      <artifactId>weft-api</artifactId>
      <version>0.1.0</version>
      <scope>system</scope>
      <systemPath>${weft.api}</systemPath>
    </dependency>
    <dependency>
      <groupId>org.apache.spark</groupId>
      <artifactId>spark-sql_2.13</artifactId>
      <version>4.1.4</version>
      <scope>provided</scope>
    </dependency>
    <dependency>
      <groupId>org.junit.jupiter</groupId>
      <artifactId>junit-jupiter</artifactId>
      <version>5.14.4</version>
      <scope>test</scope>
    </dependency>
  </dependencies>

  <build>
    <!-- Without the version, a new jar replaces the old one in plugins/. -->
    <finalName>${project.artifactId}</finalName>
    <plugins>
      <plugin>
        <artifactId>maven-resources-plugin</artifactId>
        <version>3.3.1</version>
      </plugin>
      <plugin>
        <artifactId>maven-compiler-plugin</artifactId>
        <version>3.14.0</version>
        <configuration><proc>none</proc></configuration>
      </plugin>
      <plugin>
        <artifactId>maven-surefire-plugin</artifactId>
        <version>3.5.4</version>
      </plugin>
      <plugin>
        <artifactId>maven-jar-plugin</artifactId>
        <version>3.4.2</version>
        <configuration>
          <archive><manifestEntries><Weft-Api>1</Weft-Api></manifestEntries></archive>
        </configuration>
      </plugin>
    </plugins>
  </build>
</project>
