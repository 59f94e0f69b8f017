<?xml version="1.0" encoding="UTF-8"?>
<!DOCTYPE configuration SYSTEM "configuration.dtd">
<configuration validation="none">
  <connection name="shop" host="db1" port="7850"/>
  <connection name="copy" url="mysql://verify@db2/shop"/>

  <profile name="evidence">
    <profile-general>
      <param name="oos-format" value="both"/>
    </profile-general>
    <initial-compare>
      <param name="output-oos-rpt" value="true"/>
    </initial-compare>
  </profile>

  <group name="sales" source-conn="shop" target-conn="copy" source-schema="public">
    <compare-pair source-table="%" target-table="*"/>
    <compare-pair source-table="tmp_%" exclude="true"/>
    <compare-pair source-table="orders" target-table="orders">
      <column source-name="total" scale="2"/>
      <excluded-column name="loaded_at"/>
      <sql-partition name="open"><![CDATA[state <> 'closed']]></sql-partition>
    </compare-pair>
  </group>

  <job name="nightly" profile="evidence" schedule="30 2 * * *">
    <group name="sales"/>
  </job>
</configuration>
