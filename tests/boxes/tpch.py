"""The shapes of the 22 TPC-H queries, and small tables in which each of them finds some rows."""

import datetime

import numpy as np
import polars as pl

REGIONS = ["AMERICA", "ASIA", "EUROPE"]
NATIONS = ["BRAZIL", "INDIA", "FRANCE", "CANADA", "JAPAN", "GERMANY"]
PARTS, SUPPLIERS, CUSTOMERS, ORDERS, ITEMS = 80, 24, 60, 500, 2000


def tables():
    rng = np.random.default_rng(0)

    def pick(size, *options):
        return pl.Series(options).gather(rng.integers(len(options), size=size))

    def cents(size, low, high):
        return rng.integers(low, high, size) / 100

    def names(word, size):
        return [f"{word} {i:03}" for i in range(size)]

    def days(numbers):
        return pl.Series(np.datetime64(datetime.date(1993, 1, 1)) + numbers)

    def firms(prefix, word, size):
        return {
            f"{prefix}_name": names(word, size),
            f"{prefix}_address": names("Street", size),
            f"{prefix}_nationkey": np.arange(size) % len(NATIONS),
            f"{prefix}_phone": [f"{10 + i % 5}-555-{i}" for i in range(size)],
            f"{prefix}_acctbal": cents(size, -10_000, 900_000),
            f"{prefix}_comment": pick(size, "fine", "quick", "slow", "Customer has Complaints"),
        }

    offered = np.repeat(np.arange(PARTS), 4)
    offering = (offered * 5 + np.tile(np.arange(4), PARTS) * 7) % SUPPLIERS
    ordered = rng.integers(4 * 365, size=ORDERS)
    order, offer = np.sort(rng.integers(ORDERS, size=ITEMS)), rng.integers(4 * PARTS, size=ITEMS)
    shipped = ordered[order] + rng.integers(1, 120, ITEMS)
    columns = {
        "region": {"r_regionkey": range(3), "r_name": REGIONS},
        "nation": {"n_nationkey": range(6), "n_name": NATIONS, "n_regionkey": [0, 1, 2] * 2},
        "supplier": {"s_suppkey": range(SUPPLIERS), **firms("s", "Supplier", SUPPLIERS)},
        "customer": {
            "c_custkey": range(CUSTOMERS),
            "c_mktsegment": pick(CUSTOMERS, "BUILDING", "MACHINERY"),
            **firms("c", "Customer", CUSTOMERS),
        },
        "part": {
            "p_partkey": range(PARTS),
            "p_name": pick(PARTS, "forest green", "pale green", "navy blue"),
            "p_mfgr": pick(PARTS, "Maker 1", "Maker 2"),
            "p_brand": pick(PARTS, "Brand#1", "Brand#2", "Brand#3"),
            "p_type": pick(PARTS, "PROMO BRASS", "ECONOMY STEEL", "MEDIUM POLISHED TIN"),
            "p_size": rng.integers(1, 10, PARTS),
            "p_container": pick(PARTS, "SM BOX", "MED BOX", "LG BOX"),
        },
        "partsupp": {
            "ps_partkey": offered,
            "ps_suppkey": offering,
            "ps_availqty": rng.integers(1, 100, 4 * PARTS),
            "ps_supplycost": cents(4 * PARTS, 100, 100_000),
        },
        "orders": {
            "o_orderkey": range(ORDERS),
            "o_custkey": rng.integers(CUSTOMERS * 2 // 3, size=ORDERS),
            "o_orderstatus": pick(ORDERS, "F", "O"),
            "o_totalprice": cents(ORDERS, 100_000, 9_000_000),
            "o_orderdate": days(ordered),
            "o_orderpriority": pick(ORDERS, "1-URGENT", "2-HIGH", "5-LOW"),
            "o_shippriority": rng.integers(2, size=ORDERS),
            "o_comment": pick(ORDERS, "plain", "special late requests", "none"),
        },
        "lineitem": {
            "l_orderkey": order,
            "l_partkey": offered[offer],
            "l_suppkey": offering[offer],
            "l_quantity": rng.integers(1, 51, ITEMS),
            "l_extendedprice": cents(ITEMS, 10_000, 5_000_000),
            "l_discount": cents(ITEMS, 0, 11),
            "l_tax": cents(ITEMS, 0, 9),
            "l_returnflag": pick(ITEMS, "A", "N", "R"),
            "l_linestatus": pick(ITEMS, "F", "O"),
            "l_shipdate": days(shipped),
            "l_commitdate": days(ordered[order] + rng.integers(30, 90, ITEMS)),
            "l_receiptdate": days(shipped + rng.integers(1, 30, ITEMS)),
            "l_shipinstruct": pick(ITEMS, "DELIVER IN PERSON", "NONE"),
            "l_shipmode": pick(ITEMS, "AIR", "MAIL", "SHIP"),
        },
    }
    return {name: pl.DataFrame(own) for name, own in columns.items()}


NET = "l_extendedprice * (1 - l_discount)"


def during(column, start, length):
    return f"{column} >= date '{start}' and {column} < date '{start}' + interval {length}"


def kind_of_part(brand, container, quantity):
    return f"""(p_partkey = l_partkey and p_brand = '{brand}' and p_container in {container}
        and l_quantity >= {quantity} and l_quantity <= {quantity} + 10 and p_size between 1 and 8
        and l_shipmode in ('AIR', 'AIR REG') and l_shipinstruct = 'DELIVER IN PERSON')"""


IN_EUROPE = "s_nationkey = n_nationkey and n_regionkey = r_regionkey and r_name = 'EUROPE'"
GERMAN_STOCK = """from partsupp, supplier, nation
    where ps_suppkey = s_suppkey and s_nationkey = n_nationkey and n_name = 'GERMANY'"""
AREA_CODES = "substring(c_phone from 1 for 2) in ('10', '11', '13')"

QUERIES = {
    1: f"""select l_returnflag, l_linestatus, sum(l_quantity), sum(l_extendedprice), sum({NET}),
        sum({NET} * (1 + l_tax)), avg(l_quantity), avg(l_discount), count(*)
        from lineitem where l_shipdate <= date '1996-12-01' - interval '90' day
        group by l_returnflag, l_linestatus order by l_returnflag, l_linestatus""",
    2: f"""select s_acctbal, s_name, n_name, p_partkey, p_mfgr, s_address, s_phone, s_comment
        from part, supplier, partsupp, nation, region
        where p_partkey = ps_partkey and s_suppkey = ps_suppkey and p_size > 4
        and p_type like '%BRASS' and {IN_EUROPE} and ps_supplycost = (
            select min(ps_supplycost) from partsupp, supplier, nation, region
            where p_partkey = ps_partkey and s_suppkey = ps_suppkey and {IN_EUROPE})
        order by s_acctbal desc, n_name, s_name, p_partkey limit 100""",
    3: f"""select l_orderkey, sum({NET}) as revenue, o_orderdate, o_shippriority
        from customer, orders, lineitem
        where c_mktsegment = 'BUILDING' and c_custkey = o_custkey and l_orderkey = o_orderkey
        and o_orderdate < date '1995-03-15' and l_shipdate > date '1995-03-15'
        group by l_orderkey, o_orderdate, o_shippriority
        order by revenue desc, o_orderdate limit 10""",
    4: f"""select o_orderpriority, count(*) from orders
        where {during("o_orderdate", "1993-07-01", "'3' month")} and exists (
            select * from lineitem where l_orderkey = o_orderkey and l_commitdate < l_receiptdate)
        group by o_orderpriority order by o_orderpriority""",
    5: f"""select n_name, sum({NET}) as revenue
        from customer, orders, lineitem, supplier, nation, region
        where c_custkey = o_custkey and l_orderkey = o_orderkey and l_suppkey = s_suppkey
        and c_nationkey = s_nationkey and {IN_EUROPE}
        and {during("o_orderdate", "1994-01-01", "'1' year")}
        group by n_name order by revenue desc""",
    6: f"""select sum(l_extendedprice * l_discount) from lineitem
        where {during("l_shipdate", "1994-01-01", "'1' year")}
        and l_discount between 0.06 - 0.01 and 0.06 + 0.01 and l_quantity < 24""",
    7: f"""select supp_nation, cust_nation, l_year, sum(volume) from (
            select n1.n_name as supp_nation, n2.n_name as cust_nation,
                extract(year from l_shipdate) as l_year, {NET} as volume
            from supplier, lineitem, orders, customer, nation n1, nation n2
            where s_suppkey = l_suppkey and o_orderkey = l_orderkey and c_custkey = o_custkey
            and s_nationkey = n1.n_nationkey and c_nationkey = n2.n_nationkey
            and ((n1.n_name = 'FRANCE' and n2.n_name = 'GERMANY')
                or (n1.n_name = 'GERMANY' and n2.n_name = 'FRANCE'))
            and l_shipdate between date '1995-01-01' and date '1996-12-31') as shipping
        group by supp_nation, cust_nation, l_year order by supp_nation, cust_nation, l_year""",
    8: f"""select o_year, sum(case when nation = 'BRAZIL' then volume else 0 end) / sum(volume)
        from (
            select extract(year from o_orderdate) as o_year, {NET} as volume, n2.n_name as nation
            from part, supplier, lineitem, orders, customer, nation n1, nation n2, region
            where p_partkey = l_partkey and s_suppkey = l_suppkey and l_orderkey = o_orderkey
            and o_custkey = c_custkey and c_nationkey = n1.n_nationkey
            and n1.n_regionkey = r_regionkey and r_name = 'AMERICA'
            and s_nationkey = n2.n_nationkey and p_type = 'ECONOMY STEEL'
            and o_orderdate between date '1995-01-01' and date '1996-12-31') as all_nations
        group by o_year order by o_year""",
    9: f"""select nation, o_year, sum(amount) from (
            select n_name as nation, extract(year from o_orderdate) as o_year,
                {NET} - ps_supplycost * l_quantity as amount
            from part, supplier, lineitem, partsupp, orders, nation
            where s_suppkey = l_suppkey and ps_suppkey = l_suppkey and ps_partkey = l_partkey
            and p_partkey = l_partkey and o_orderkey = l_orderkey and s_nationkey = n_nationkey
            and p_name like '%green%') as profit
        group by nation, o_year order by nation, o_year desc""",
    10: f"""select c_custkey, c_name, sum({NET}) as revenue, c_acctbal, n_name, c_address, c_phone
        from customer, orders, lineitem, nation
        where c_custkey = o_custkey and l_orderkey = o_orderkey and l_returnflag = 'R'
        and {during("o_orderdate", "1993-10-01", "'3' month")} and c_nationkey = n_nationkey
        group by c_custkey, c_name, c_acctbal, c_phone, n_name, c_address
        order by revenue desc limit 20""",
    11: f"""select ps_partkey, sum(ps_supplycost * ps_availqty) as value {GERMAN_STOCK}
        group by ps_partkey having sum(ps_supplycost * ps_availqty) > (
            select sum(ps_supplycost * ps_availqty) * 0.02 {GERMAN_STOCK})
        order by value desc""",
    12: f"""select l_shipmode,
        sum(case when o_orderpriority = '1-URGENT' or o_orderpriority = '2-HIGH' then 1 else 0 end),
        sum(case when o_orderpriority <> '1-URGENT' and o_orderpriority <> '2-HIGH'
            then 1 else 0 end)
        from orders, lineitem
        where o_orderkey = l_orderkey and l_shipmode in ('MAIL', 'SHIP')
        and l_commitdate < l_receiptdate and l_shipdate < l_commitdate
        and {during("l_receiptdate", "1994-01-01", "'1' year")}
        group by l_shipmode order by l_shipmode""",
    13: """select c_count, count(*) as custdist from (
            select c_custkey, count(o_orderkey) from customer left outer join orders
            on c_custkey = o_custkey and o_comment not like '%special%requests%'
            group by c_custkey) as c_orders (c_custkey, c_count)
        group by c_count order by custdist desc, c_count desc""",
    14: f"""select 100.00 * sum(case when p_type like 'PROMO%' then {NET} else 0 end) / sum({NET})
        from lineitem, part
        where l_partkey = p_partkey and {during("l_shipdate", "1995-09-01", "'1' month")}""",
    15: f"""with revenue (supplier_no, total) as (
            select l_suppkey, sum({NET}) from lineitem
            where {during("l_shipdate", "1996-01-01", "'3' month")} group by l_suppkey)
        select s_suppkey, s_name, s_address, s_phone, total from supplier, revenue
        where s_suppkey = supplier_no and total = (select max(total) from revenue)
        order by s_suppkey""",
    16: """select p_brand, p_type, p_size, count(distinct ps_suppkey) as suppliers
        from partsupp, part
        where p_partkey = ps_partkey and p_brand <> 'Brand#3'
        and p_type not like 'MEDIUM POLISHED%' and p_size in (1, 3, 4, 9) and ps_suppkey not in (
            select s_suppkey from supplier where s_comment like '%Customer%Complaints%')
        group by p_brand, p_type, p_size order by suppliers desc, p_brand, p_type, p_size""",
    17: """select sum(l_extendedprice) / 7.0 from lineitem, part
        where p_partkey = l_partkey and p_brand = 'Brand#2' and p_container = 'MED BOX'
        and l_quantity < (
            select 0.2 * avg(l_quantity) from lineitem where l_partkey = p_partkey)""",
    18: """select c_name, c_custkey, o_orderkey, o_orderdate, o_totalprice, sum(l_quantity)
        from customer, orders, lineitem
        where o_orderkey in (
            select l_orderkey from lineitem group by l_orderkey having sum(l_quantity) > 220)
        and c_custkey = o_custkey and o_orderkey = l_orderkey
        group by c_name, c_custkey, o_orderkey, o_orderdate, o_totalprice
        order by o_totalprice desc, o_orderdate limit 100""",
    19: f"""select sum({NET}) from lineitem, part
        where {kind_of_part("Brand#1", ("SM CASE", "SM BOX"), 1)}
        or {kind_of_part("Brand#2", ("MED BAG", "MED BOX"), 10)}
        or {kind_of_part("Brand#3", ("LG CASE", "LG BOX"), 20)}""",
    20: f"""select s_name, s_address from supplier, nation
        where s_suppkey in (
            select ps_suppkey from partsupp
            where ps_partkey in (select p_partkey from part where p_name like 'forest%')
            and ps_availqty > (
                select 0.5 * sum(l_quantity) from lineitem
                where l_partkey = ps_partkey and l_suppkey = ps_suppkey
                and {during("l_shipdate", "1994-01-01", "'1' year")}))
        and s_nationkey = n_nationkey and n_name = 'CANADA' order by s_name""",
    21: """select s_name, count(*) as waits from supplier, lineitem l1, orders, nation
        where s_suppkey = l1.l_suppkey and o_orderkey = l1.l_orderkey and o_orderstatus = 'F'
        and l1.l_receiptdate > l1.l_commitdate
        and exists (select * from lineitem l2
            where l2.l_orderkey = l1.l_orderkey and l2.l_suppkey <> l1.l_suppkey)
        and not exists (select * from lineitem l3
            where l3.l_orderkey = l1.l_orderkey and l3.l_suppkey <> l1.l_suppkey
            and l3.l_receiptdate > l3.l_commitdate)
        and s_nationkey = n_nationkey and n_name = 'INDIA'
        group by s_name order by waits desc, s_name limit 100""",
    22: f"""select code, count(*), sum(c_acctbal) from (
            select substring(c_phone from 1 for 2) as code, c_acctbal from customer
            where {AREA_CODES} and c_acctbal > (
                select avg(c_acctbal) from customer where c_acctbal > 0.00 and {AREA_CODES})
            and not exists (select * from orders where o_custkey = c_custkey)) as idle
        group by code order by code""",
}
