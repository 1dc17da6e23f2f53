"""The baseline's bronze tables as materialized views of Spark Declarative Pipelines."""

import os
from contextlib import closing

import psycopg2
from pyspark import pipelines
from pyspark.sql import DataFrame, SparkSession

TABLES = ["lineitem", "orders", "customer", "part", "supplier", "nation"]
SPLIT_COLUMNS = {"lineitem": "l_orderkey", "orders": "o_orderkey"}
URL = os.environ["BENCH_URL"]
LOGIN = {"user": os.environ["BENCH_USER"], "password": os.environ["BENCH_PASSWORD"]}


def splits(table: str) -> dict[str, str]:
    if table not in SPLIT_COLUMNS:
        return {}
    column = SPLIT_COLUMNS[table]
    with closing(psycopg2.connect(URL.removeprefix("jdbc:"), **LOGIN)) as database:
        bounds = database.cursor()
        bounds.execute(f"SELECT min({column}), max({column}) FROM {table}")
        lowest, highest = bounds.fetchone()
    return {"partitionColumn": column, "lowerBound": str(lowest), "upperBound": str(highest), "numPartitions": "8"}


def declare(table: str) -> None:
    options = {"url": URL, "dbtable": table, "fetchsize": "10000", **LOGIN, **splits(table)}

    def rows() -> DataFrame:
        return SparkSession.active().read.format("jdbc").options(**options).load()

    # PySpark's overloads leave out the format, which the function takes.
    pipelines.materialized_view(name=table, format="delta")(rows)  # type: ignore[call-overload]


for name in TABLES:
    declare(name)
