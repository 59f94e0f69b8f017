"""Each type with its extreme values, as SQL. The first two of a type are one unit apart."""

NINES = "9" * 35 + "." + "9" * 30
AWKWARD_TEXT = ["''", "'NULL'", r"'\\N'", r"'a\tb\\\n\\.\r\n'", "'it''s \"q\"; -- x'", "' a '"]
MANY_LABELS = ",".join(f"'m{n}'" for n in range(300))
ALL_MEMBERS = ",".join(f"s{n}" for n in range(64))


def integers(name, bits):
    top = 2 ** (bits - 1)
    return {
        name: [top - 1, top - 2, -top, -1, 0],
        f"{name} unsigned": [2 * top - 1, 2 * top - 2, top, 0],
    }


# YEAR and the other odd types come first, where miscounting them would shift all the rest.
MYSQL_AND_MARIADB = {
    "year": [2155, 2154, 1901, 0],
    "bit(1)": [1, 0],
    "geometry": [
        "ST_GeomFromText('POINT(1 2)')",
        "ST_GeomFromText('POINT(1 2.0000000000000004)')",
        "ST_GeomFromText('LINESTRING(0 0, 1 1)', 3857)",
    ],
    "enum('a','1','it''s','é,\\\\','')": ["'a'", "'1'", "'it''s'", r"'é,\\'", "''"],
    f"enum({MANY_LABELS}) CHARACTER SET latin1": ["'m299'", "'m298'", "'m0'"],
    "set('" + ALL_MEMBERS.replace(",", "','") + "')": [
        f"'{ALL_MEMBERS}'",
        f"'{ALL_MEMBERS[3:]}'",
        "''",
        "'s63'",
    ],
    "bit(64)": [2**64 - 1, 2**64 - 2, 0, 2**63],
    "bit(9)": [511, 510, 256],
    **integers("tinyint", 8),
    **integers("smallint", 16),
    **integers("mediumint", 24),
    **integers("int", 32),
    **integers("bigint", 64),
    "tinyint(1)": [7, 6, 0],
    "int(5) unsigned zerofill": [42, 43],
    "decimal(65,30)": [NINES, NINES[:-1] + "8", "-" + NINES, "-0.05", "0." + "0" * 29 + "1", 0],
    "decimal(10,0) unsigned": [9999999999, 9999999998, 0],
    "decimal(4,4)": ["-0.9999", "-0.9998", "0.0001"],
    "float": ["1.2345678", "1.2345679", "3.4028234e38", "-1.17549435e-38", "1e-45", 33554448, 0],
    "float(7,2)": ["12345.67", "12345.68"],
    "double": ["0.1e0", "0.10000000000000002e0", "-1.7976931348623157e308", "5e-324", "1e23", 0],
    "date": ["'9999-12-31'", "'9999-12-30'", "'0001-01-01'", "'1582-10-10'", "'2024-02-29'"],
    "time": ["'838:59:59'", "'838:59:58'", "'-838:59:59'", "'24:00:00'", "'00:00:00'"],
    "time(2)": ["'-00:00:00.01'", "'-00:00:00.02'", "'-01:00:00.50'"],
    "time(3)": ["'-00:00:01.001'", "'-00:00:01.002'", "'100:00:00.1'"],
    "time(6)": ["'-838:59:58.999999'", "'-838:59:58.999998'", "'00:00:00.000001'"],
    "datetime": ["'9999-12-31 23:59:59'", "'9999-12-31 23:59:58'", "'0001-01-01 00:00:00'"],
    "datetime(6)": [
        "'9999-12-31 23:59:59.999999'",
        "'9999-12-31 23:59:59.999998'",
        "'2024-10-27 02:30:00.10'",
    ],
    "timestamp(3)": [
        "'2038-01-19 03:14:07.999'",
        "'2038-01-19 03:14:07.998'",
        "'1970-01-01 00:00:01'",
    ],
    "char(5)": ["'a'", "'A'", "''", "'😀😀😀😀😀'", "' b  '"],
    "char(255)": ["repeat('😀', 255)", "repeat('😀', 254)"],
    "varchar(30)": ["'a'", "'a '", *AWKWARD_TEXT],
    "varchar(300) CHARACTER SET utf8mb3": ["repeat('€', 300)", "repeat('€', 299)"],
    "varchar(9) CHARACTER SET latin1": ["'é€‚'", "'è€‚'", "_latin1 x'81'"],
    "char(4) CHARACTER SET ucs2": ["'Ωa'", "'Ωb'", "'† '"],
    "char(4) CHARACTER SET utf32": ["'😀'", "'😁'", "'a '"],
    "varchar(4) CHARACTER SET utf16": ["'😀'", "'😁'"],
    "varchar(4) CHARACTER SET gbk": ["'汉字'", "'汉子'"],
    "varchar(4) CHARACTER SET sjis": ["'表ｱ'", "'表ｲ'"],
    "tinytext CHARACTER SET koi8r": ["'Жук'", "'Жуй'"],
    "text": ["repeat('x', 65535)", "concat(repeat('x', 65534), 'y')"],
    "longtext": ["'a'", "'b'", "repeat('é', 70000)"],
    "binary(16)": ["x'01'", "x'02'", "x''", "repeat(x'ff', 16)", "x'2020'"],
    "varbinary(300)": ["x'00'", "x'0000'", "x''", "x'5c27ff0a'"],
    "tinyblob": ["x'fe'", "x'ff'"],
    "mediumblob": ["x'00'", "x'01'", "repeat(x'005c', 40000)"],
    "json": [
        """'{"n": 18446744073709551615}'""",
        """'{"n": 18446744073709551614}'""",
        "'null'",
        r"""'[1.0, -9223372036854775808, 1e300, 0.1, true, {"": [], "é\\"\\n": {}}]'""",
        "json_array(repeat('x', 70000), 1, 70000)",
    ],
}

MARIADB = {
    "uuid": [
        "'123e4567-e89b-12d3-a456-426614174000'",
        "'123e4567-e89b-12d3-a456-426614174001'",
        "'00000000-0000-0000-0000-000000000000'",
        "'f47ac10b-58cc-4372-a567-0e02b2c30000'",
    ],
    "inet6": [
        "'2001:db8::1'",
        "'2001:db8::2'",
        "'::ffff:1.2.3.4'",
        "'::'",
        "'1:0:2:3:4:5:6:7'",
        "'1:2:3:4:5:6:7:0'",
    ],
    "inet4": ["'10.0.0.0'", "'10.0.0.1'", "'255.255.255.255'"],
    "varchar(900) COMPRESSED": ["repeat('é', 900)", "repeat('é', 899)", "''", "'short'"],
    "blob COMPRESSED": ["repeat(x'00', 900)", "repeat(x'00', 899)"],
}

# MariaDB has none.
NEGATIVE_ZERO = "double "

MYSQL = {
    "varchar(4) CHARACTER SET gb18030": ["'😀汉'", "'😁汉'"],
    NEGATIVE_ZERO: ["1e0", "1.0000000000000002e0", "-0e0"],
    "json ": [
        "json_array(1.50)",
        "json_array(1.51)",
        r"""json_object('', json_array(1, 0.10, json_object('a"\\ é*', -2.500)), 'n', 1.5e0)""",
        f"CAST({NINES} AS json)",
        "json_object('d', date '2024-02-29', 't', time '-01:02:03')",
    ],
}

POSTGRESQL = {
    "boolean": ["true", "false"],
    "smallint": [32767, 32766, -32768],
    "integer": [2**31 - 1, 2**31 - 2, -(2**31)],
    "bigint": [2**63 - 1, 2**63 - 2, -(2**63)],
    "numeric(65,30)": [NINES, NINES[:-1] + "8", "-" + NINES, "-0.05"],
    "numeric": ["1.5", "1.6", "1e34", "-1e-30", 0],
    "real": ["1.2345678", "1.2345679", "'3.4028235e38'", "'1e-45'", 100000, 33554448],
    "double precision": ["0.1", "0.10000000000000002", "'-1.7976931348623157e308'", "'5e-324'"],
    "char(5)": ["'a'", "'A'", "''", "'😀😀😀😀😀'"],
    "char(300)": ["repeat('é', 300)", "repeat('é', 299)"],
    "varchar(30)": ["'a'", "'a '", *(f"E{text}" for text in AWKWARD_TEXT)],
    "text": ["'a'", "'á'", "repeat('😀', 70000)"],
    "bytea": [r"'\x00'", r"'\x0000'", "''", r"'\x5c27ff0a'", "repeat('ab', 600000)::bytea"],
    "date": ["'9999-12-31'", "'9999-12-30'", "'0001-01-01'", "'1582-10-10'"],
    "time": ["'23:59:59.999999'", "'23:59:59.999998'", "'24:00:00'", "'00:00:00'"],
    "timestamp": ["'9999-12-31 23:59:59.999999'", "'9999-12-31 23:59:59.999998'", "'0001-01-01'"],
    "timestamptz(3)": [
        "'2024-10-27 02:30:00.001+02'",
        "'2024-10-27 02:30:00.002+02'",
        "'1900-01-01 00:00+00'",
    ],
    "uuid": ["'ffffffff-ffff-ffff-ffff-ffffffffffff'", "'ffffffff-ffff-ffff-ffff-fffffffffffe'"],
    "json": ["""'{"a":1,  "a":1.0}'""", """'{"a":1,  "a":1.1}'""", "'null'"],
    "jsonb": ["'[123456789012345678901234567890]'", "'[123456789012345678901234567891]'"],
    "interval": ["'1 mon -1 day'", "'1 mon -2 days'"],
    "int[]": ["'[0:1]={1,NULL}'", "'[0:1]={2,NULL}'", "'{}'"],
    "inet": ["'10.0.0.1/8'", "'10.0.0.2/8'"],
    "int4range": ["'[1,5)'", "'[1,6)'", "'empty'"],
}

EXTREMES = {
    "mariadb": MYSQL_AND_MARIADB | MARIADB,
    "mysql": MYSQL_AND_MARIADB | MYSQL,
    "postgresql": POSTGRESQL,
}
