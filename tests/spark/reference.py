"""Spark itself, set up to answer many small queries cheaply."""

import os
import sys

import polars as pl

SETTINGS = {
    "spark.master": "local[1]",
    "spark.driver.host": "127.0.0.1",
    "spark.driver.bindAddress": "127.0.0.1",
    "spark.driver.extraJavaOptions": "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC",
    "spark.ui.enabled": "false",
    "spark.ui.showConsoleProgress": "false",
    "spark.log.level": "OFF",
    # As in LynxKite, a failed cast and a division by zero give null.
    "spark.sql.ansi.enabled": "false",
    # Compiling a query takes longer than interpreting it on a few rows.
    "spark.sql.codegen.wholeStage": "false",
    "spark.sql.codegen.factoryMode": "NO_CODEGEN",
    "spark.sql.variable.substitute": "false",
    "spark.sql.adaptive.enabled": "false",
    "spark.sql.shuffle.partitions": "1",
}


class Spark:
    def __init__(self, tables, folder):
        os.environ.update(SPARK_LOCAL_IP="127.0.0.1", PYSPARK_PYTHON=sys.executable)
        from pyspark.sql import SparkSession

        folders = {"spark.sql.warehouse.dir": str(folder), "spark.local.dir": str(folder)}
        self.session = SparkSession.builder.config(map=SETTINGS | folders).getOrCreate()
        for name, frame in tables.items():
            # Our timestamps without a zone behave as Spark's do in a session whose zone is UTC.
            frame = frame.with_columns(pl.col(pl.Datetime("us")).dt.replace_time_zone("UTC"))
            arrow = frame.to_arrow(compat_level=pl.CompatLevel.oldest())
            self.session.createDataFrame(arrow).createOrReplaceTempView(name)

    def columns(self, query, zone):
        """The result as a list for each column, or Spark's message if it refuses."""
        from py4j.protocol import Py4JJavaError
        from pyspark.errors import PySparkException

        self.session.conf.set("spark.sql.session.timeZone", zone)
        try:
            return [column.to_pylist() for column in self.session.sql(query).toArrow().columns]
        except (PySparkException, Py4JJavaError) as error:
            return str(error).strip().partition("\n")[0]

    def close(self):
        java = self.session.sparkContext._gateway.proc
        self.session.stop()
        java.stdin.close()
        java.wait()
