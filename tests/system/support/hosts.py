"""The usual groups on hosts under Manager."""

from harness import oracle, wait_until

RESTARTING = "AUTOSTART ER *\nAUTORESTART ER *, RETRIES 1000, WAITSECONDS 0\n"
ITEMS = "CREATE TABLE items (id int PRIMARY KEY, name text)"


def add_extract(host, source, statements="EXTTRAIL dirdat/ea\nGETTRUNCATES\nTABLE *.*;", name="e1"):
    host.write(name, f"EXTRACT {name}\nSOURCEDB {source.url}\n{statements}")
    host.shell(f"ADD EXTRACT {name}, TRANLOG, BEGIN NOW")


def add_pump(host, port, before="PASSTHRU", tables="TABLE *.*;", trail="dirdat/ra", name="p1"):
    remote = f"RMTHOST 127.0.0.1, MGRPORT {port}, TIMEOUT 2"
    host.write(name, f"EXTRACT {name}\n{remote}\n{before}\nRMTTRAIL {trail}\n{tables}")
    host.shell(f"ADD EXTRACT {name}, EXTTRAILSOURCE dirdat/ea")


def write_replicat(host, target, statements="GETTRUNCATES\nMAP *.*, TARGET *;", name="r1"):
    host.write(name, f"REPLICAT {name}\nTARGETDB {target.url}\n{statements}")


def add_replicat(host, target, *statements, trail="dirdat/ea", name="r1", options=""):
    write_replicat(host, target, *statements, name=name)
    host.shell(f"ADD REPLICAT {name}, EXTTRAIL {trail} {options}")


def start(*hosts):
    for host in hosts:
        host.shell("START MANAGER", "START ER *")


def add_items(source, first, last=None, name="'x'"):
    source.execute(
        f"INSERT INTO items SELECT n, {name} FROM generate_series({first}, {last or first}) n"
    )


def item_ids(database):
    return [id for (id,) in database.query("SELECT id FROM items ORDER BY 1")]


def wait_for_items(target, expected):
    wait_until(lambda: item_ids(target) == list(expected), "the items", interval=0.1)


def wait_until_equal(source, target, *tables, timeout=30):
    try:
        wait_until(
            lambda: not oracle.differences(source, target, tables), "equal tables", timeout, 0.1
        )
    except TimeoutError:
        oracle.assert_equal(source, target, tables)
