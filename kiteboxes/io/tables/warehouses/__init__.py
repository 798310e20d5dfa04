"""Hive and BigQuery, which have no transactions and need libraries of their own."""
