"""What the tests of verification jobs share."""

from support.sides import series

ITEMS = f"""
CREATE TABLE items (id integer PRIMARY KEY, name varchar(40), stock integer);
INSERT INTO items {series(100, "n, 'item', n")};
"""

# Inserts, updates and deletes that the target then needs.
DRIFT = """
DELETE FROM items WHERE id <= 3;
UPDATE items SET name = 'drifted' WHERE id IN (10, 60);
INSERT INTO items VALUES (1000, 'stray', 0);
"""
DRIFTED = (3, 2, 1)


def profile(name="$default", **sections):
    """From sections such as initial_compare={"max-thread": 1}."""
    body = ""
    for section, parameters in sections.items():
        tag = section.replace("_", "-")
        given = "".join(f'<param name="{n}" value="{v}"/>' for n, v in parameters.items())
        body += f"<{tag}>{given}</{tag}>"
    return f'<profile name="{name}">{body}</profile>'


NO_DELAY = profile(confirm_out_of_sync={"delay": 0})


def differing(run):
    counts = {p["name"]: (p["inserts"], p["updates"], p["deletes"]) for p in run["pairs"]}
    return {name: rows for name, rows in counts.items() if any(rows)}


def statuses(run):
    return {pair["name"]: pair["status"] for pair in run["pairs"]}
