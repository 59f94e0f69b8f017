"""Awkward values of every PostgreSQL type, as the text that the type reads.

Where two values are equal and yet not the same, they come first.
"""

# A server built without ICU can have no case-blind collation, and gets an ordinary one.
BLIND_COLLATION = """
DO $$ BEGIN
  CREATE COLLATION blind (provider = icu, locale = 'und-u-ks-level2', deterministic = false);
EXCEPTION WHEN feature_not_supported THEN
  CREATE COLLATION blind FROM "C";
END $$;
"""

USER_TYPES = f"""
CREATE TYPE mood AS ENUM ('sad', 'NULL', 'so, "so"', '');
CREATE TYPE pair AS (n int, t text);
CREATE TYPE float_range AS RANGE (subtype = float8);
CREATE DOMAIN short AS varchar(3) CHECK (VALUE <> 'no');
CREATE DOMAIN shorter AS short;
CREATE DOMAIN temper AS mood;
CREATE DOMAIN price AS money;
CREATE DOMAIN moment AS timestamptz(3);
CREATE DOMAIN blob AS bytea;
CREATE DOMAIN numbers AS int[];
{BLIND_COLLATION}
"""

TEXTS = ["", " ", "NULL", "\\N", "a\n\\.\nb", "\t\r\\", "'\"{,}", "007", "é😀", "x" * 3000]
FLOATS = ["0", "-0", "NaN", "Infinity", "-Infinity", "0.1"]
MOMENTS = [
    "2024-02-29 23:59:59.999999",
    "2024-01-01 00:00:00",
    "infinity",
    "-infinity",
    "0044-03-15 12:00:00.5 BC",
    "10000-01-01 00:00:00",
]

# The load copies these in binary between servers.
PORTABLE = {
    "boolean": ["true", "false"],
    "smallint": ["0", "-32768", "32767"],
    "integer": ["0", "-2147483648", "2147483647"],
    "bigint": ["0", "-9223372036854775808", "9223372036854775807"],
    "real": [*FLOATS, "1e-45", "3.4028235e38", "16777216"],
    "double precision": [*FLOATS, "5e-324", "1.7976931348623157e308", "0.30000000000000004"],
    "numeric": ["1.0", "1.00", "-0.05", "NaN", "Infinity", "1e100", "0." + "123456789" * 9],
    "numeric(19,2)": ["0", "-0.05", "99999999999999999.99", "NaN"],
    "money": ["0", "-0.05", "1234567.89", "-92233720368547758.08"],
    "text": TEXTS,
    "text COLLATE blind": ["a", "A", "b"],
    "varchar(5)": ["a", "a ", "", "😀😀😀😀😀"],
    "char(5)": ["a", "", " b", "12345"],
    "bpchar": ["a", "a  ", ""],
    '"char"': ["a", "", "\\"],
    "name": ["a", "", "n" * 63],
    "bytea": ["\\x", "\\x00", "\\x0000", "\\x5c2e0a09ff", "\\x" + "ab" * 3000],
    "date": ["2024-02-29", "infinity", "-infinity", "4713-01-01 BC", "5874897-12-31"],
    "time": ["00:00:00", "24:00:00", "23:59:59.999999"],
    "timetz": ["12:00:00+01", "11:00:00+00", "24:00:00-15:59"],
    "timestamp": MOMENTS,
    "timestamp(0)": ["2024-02-29 23:59:59", "1970-01-01"],
    "timestamptz": [*MOMENTS, "2024-10-27 02:30+02", "2024-10-27 02:30+01"],
    "interval": ["1 day", "24 hours", "1 mon -1 day", "-00:00:00.01", "-178000000 years"],
    "interval day to second(1)": ["1 day 0.5 seconds", "-3 days"],
    "uuid": ["00000000-0000-0000-0000-000000000000", "A0EEBC99-9C0B-4EF8-BB6D-6BB9BD380A11"],
    "json": ['{"a":1}', '{"a": 1}', "null", '{"a":1,"a":1.0}', '"\\u0000"', "12345678901234567890"],
    "jsonb": ["1.0", "1.00", "null", '{"b": [1e30, "\\n"], "a": 12345678901234567890}'],
    "jsonpath": ["$.a[*] ? (@ > 1)", "strict $"],
    "bit(3)": ["000", "101"],
    "bit varying": ["", "0", "00", "1" * 70],
    "inet": ["10.0.0.1", "10.0.0.1/8", "::ffff:1.2.3.4"],
    "cidr": ["10.0.0.0/8", "2001:db8::/32"],
    "macaddr": ["08:00:2b:01:02:03", "00:00:00:00:00:00"],
    "macaddr8": ["08:00:2b:01:02:03:04:05", "00:00:00:00:00:00:00:00"],
    "point": ["(0,0)", "(0,1e-9)", "(NaN,-0)"],
    "line": ["{1,2,3}", "{2,4,6}"],
    "lseg": ["[(0,0),(1,1)]", "[(1,1),(0,0)]"],
    "box": ["(2,2),(0,0)", "(4,1),(0,0)"],
    "path": ["[(0,0),(1,1)]", "((0,0),(2,2))"],
    "polygon": ["((0,0),(1,1),(1,0))", "((1,1),(1,0),(0,0))"],
    "circle": ["<(0,0),1>", "<(5,5),1>"],
    "tsvector": ["", "a:1A 'b c':2"],
    "tsquery": ["a & !b", "a <-> b:*"],
    "int4range": ["empty", "[1,5)", "(,)"],
    "int8range": ["empty", "[1,9223372036854775807)"],
    "numrange": ["[1.0,2]", "[1.00,2]", "empty"],
    "daterange": ["[2024-01-01,infinity)", "[2024-01-01,)"],
    "tsrange": ["[2024-01-01,2024-01-02 03:04:05.6)", "empty"],
    "tstzrange": ["[2024-10-27 02:30+02,2024-10-27 02:30+01)", "empty"],
    "int4multirange": ["{}", "{[1,2),[5,7)}"],
    "int8multirange": ["{}", "{(,2)}"],
    "nummultirange": ["{[1.0,2]}", "{[1.00,2]}"],
    "datemultirange": ["{}", "{[2024-01-01,2024-02-01)}"],
    "tsmultirange": ["{}", "{[2024-01-01,)}"],
    "tstzmultirange": ["{}", "{[2024-01-01 00:00+05,)}"],
    "oid": ["0", "4294967295"],
    "tid": ["(0,1)", "(4294967295,65535)"],
    "xid": ["3", "4294967295"],
    "xid8": ["3", "18446744073709551615"],
    "cid": ["0", "7"],
    "pg_lsn": ["0/0", "FFFFFFFF/FFFFFFFF"],
    "pg_snapshot": ["10:20:10,14", "3:3:"],
    "txid_snapshot": ["10:20:10,14", "3:3:"],
    "int2vector": ["1 2", "3"],
    "oidvector": ["1 2", "3"],
    "refcursor": ["a", ""],
    "integer[]": ["{1,2}", "[0:1]={1,2}", "{}", "{NULL}", "{{1,2},{3,NULL}}"],
    "text[]": ['{NULL,"NULL",""}', "[0:1]={a,NULL}", '{"\\\\","\\"","\t"}'],
    "numeric(4,1)[]": ["{1.5,NaN}", "{}"],
    "mood": ["sad", "NULL", 'so, "so"', ""],
    "short": ["a", "a ", "abc"],
    "shorter": ["a", ""],
    "temper": ["sad", ""],
    "price": ["-1234.5", "0"],
    "moment": ["2024-02-29 23:59:59.999+05:30", "infinity"],
    "blob": ["\\x00", "\\x"],
    "numbers": ["{1,NULL}", "{}"],
}

# The binary form of these holds numbers from the server's catalog, or does not exist.
TEXT_ONLY = {
    "xml": ["<a/>", "<a></a>", "text <b>é</b>", ""],
    "aclitem": ["postgres=r/postgres", "=w/postgres"],
    "regclass": ["pg_class", "information_schema.tables", "-"],
    "regcollation": ['"C"', "blind"],
    "regconfig": ["english", "simple"],
    "regdictionary": ["english_stem", "simple"],
    "regnamespace": ["public", "pg_catalog"],
    "regoper": ["||/", "|/"],
    "regoperator": ["+(integer,integer)", "-(NONE,bigint)"],
    "regproc": ["now", "pi"],
    "regprocedure": ["abs(integer)", "abs(bigint)"],
    "regrole": ["postgres", "pg_monitor"],
    "regtype": ["integer", "mood"],
    "pair": ["(,)", '(1,"")', '(1,"a ""b"",\\\\")'],
    "float_range": ["[0,1]", "[-0,1]", "empty"],
}

SAMPLES = PORTABLE | TEXT_ONLY
