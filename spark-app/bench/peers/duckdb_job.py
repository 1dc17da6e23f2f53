"""The baseline's job in DuckDB, into plain Parquet. ConnectorX reads the source.

Usage: duckdb_job.py LAKE load, or LAKE extract, which prints the seconds that lineitem took.
"""

import os
import sys
import time
from pathlib import Path

import connectorx
import duckdb

TABLES = ["lineitem", "orders", "customer", "part", "supplier", "nation"]
SPLIT_COLUMNS = {"lineitem": "l_orderkey", "orders": "o_orderkey"}
# Day 0 was a Thursday.
WEEKDAYS = """CREATE MACRO weekdays_before(day) AS
    (day - DATE '1970-01-01' + 3) // 7 * 5 + least((day - DATE '1970-01-01' + 3) % 7, 5)"""
DERIVED = {
    "silver/wide": """
        SELECT lineitem.* EXCLUDE (l_comment), orders.* EXCLUDE (o_orderkey, o_comment),
          customer.* EXCLUDE (c_custkey, c_address, c_phone, c_comment), part.* EXCLUDE (p_partkey, p_comment),
          supplier.* EXCLUDE (s_suppkey, s_address, s_phone, s_comment), nation.* EXCLUDE (n_nationkey, n_comment),
          l_extendedprice * (1 - l_discount) AS net_price,
          weekdays_before(l_receiptdate) - weekdays_before(l_commitdate) AS days_late
        FROM lineitem LEFT JOIN orders ON l_orderkey = o_orderkey LEFT JOIN customer ON o_custkey = c_custkey
          LEFT JOIN part ON l_partkey = p_partkey LEFT JOIN supplier ON l_suppkey = s_suppkey
          LEFT JOIN nation ON c_nationkey = n_nationkey""",
    "gold/nation_month": """
        SELECT n_name, date_trunc('month', o_orderdate)::DATE AS month, sum(net_price) AS revenue
        FROM wide GROUP BY ALL""",
    "gold/supplier_late": """
        SELECT l_suppkey, s_name, count_if(days_late > 0) / count(*) AS late_share FROM wide GROUP BY ALL""",
    "gold/brand_year": """
        SELECT p_brand, year(o_orderdate) AS year, count(DISTINCT o_custkey) AS customers FROM wide GROUP BY ALL""",
}


def save(rows: duckdb.DuckDBPyRelation, folder: Path) -> None:
    folder.mkdir(parents=True)
    file = str(folder / "rows.parquet")
    rows.write_parquet(file)
    duckdb.read_parquet(file).create_view(folder.name)


def extract(table: str, lake: Path) -> None:
    login = f"//{os.environ['BENCH_USER']}:{os.environ['BENCH_PASSWORD']}@"
    url = os.environ["BENCH_URL"].removeprefix("jdbc:").replace("//", login)
    column = SPLIT_COLUMNS.get(table)
    batches = connectorx.read_sql(
        url,
        f"SELECT * FROM {table}",
        return_type="arrow_stream",
        partition_on=column,
        partition_num=os.cpu_count() if column else None,
    )
    rows = duckdb.from_arrow(batches)
    # ConnectorX gives every decimal the widest type.
    narrowed = [
        f"{name}::DECIMAL(15, 2) AS {name}" if kind.id == "decimal" else name
        for name, kind in zip(rows.columns, rows.types, strict=True)
    ]
    save(rows.project(", ".join(narrowed)), lake / "bronze" / table)


def main(lake: Path, case: str) -> None:
    duckdb.execute("SET preserve_insertion_order = false; SET memory_limit = '8GiB'")
    if case == "extract":
        extract("nation", lake)
        start = time.perf_counter()
        extract("lineitem", lake)
        print(time.perf_counter() - start)
        return
    for table in TABLES:
        extract(table, lake)
    duckdb.execute(WEEKDAYS)
    for folder, query in DERIVED.items():
        rows = duckdb.sql(query)
        assert rows is not None
        save(rows, lake / folder)


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2])
