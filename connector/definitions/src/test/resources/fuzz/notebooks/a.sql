-- Databricks notebook source
-- MAGIC %md
-- MAGIC # Orders

-- COMMAND ----------

-- MAGIC %sql
-- MAGIC CREATE LIVE TABLE a AS SELECT * FROM raw WHERE n > ${least}
