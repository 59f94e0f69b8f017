"""Migrates Django's own apps one step at a time while rows are written. Run it with a database URL.

It prints each migration's name when it is applied, and goes on at the next line of its input.
"""

import itertools
import random
import sys
import threading
import urllib.parse
from contextlib import suppress

import django
import pymysql
from django.conf import settings
from django.db import DatabaseError, connection, models
from django.utils import timezone

APPS = ["contenttypes", "auth", "admin", "sessions", "sites", "flatpages", "redirects"]
NUMBERS = itertools.count(1)


def configure(url):
    pymysql.version_info = (2, 2, 1)  # Django asks for mysqlclient's numbers.
    pymysql.install_as_MySQLdb()
    database = {
        "ENGINE": f"django.db.backends.{'postgresql' if url.scheme == 'postgresql' else 'mysql'}",
        "NAME": url.path[1:],
        "USER": url.username,
        "HOST": url.hostname,
        "PORT": url.port,
    }
    apps = [f"django.contrib.{app}" for app in APPS]
    settings.configure(DATABASES={"default": database}, INSTALLED_APPS=apps, USE_TZ=True)
    django.setup()


def value_for(field):
    number = next(NUMBERS)
    if field.is_relation:
        return field.related_model._default_manager.order_by("?").first()
    if isinstance(field, models.BooleanField):
        return number % 2 == 0
    if isinstance(field, models.DateTimeField):
        return None if field.null and number % 2 else timezone.now()
    if isinstance(field, models.IntegerField):
        return number % 100
    # As long as it may be, so that a column that is not widened shows.
    return f"é{number}".ljust(field.max_length or 300, "x")


def write(apps, rng):
    for model in apps.get_models(include_auto_created=True):
        fields = [field for field in model._meta.concrete_fields if not field.auto_created]
        rows = model._default_manager
        # The other writer or a migration may have got there first.
        with suppress(DatabaseError):
            rows.create(**{field.name: value_for(field) for field in fields})
            if row := rows.order_by("?").first():
                chosen = rows.filter(pk=row.pk)
                field = rng.choice([field for field in fields if not field.primary_key])
                chosen.delete() if rng.random() < 0.15 else chosen.update(
                    **{field.name: value_for(field)}
                )


def main():
    configure(urllib.parse.urlparse(sys.argv[1]))
    from django.db.migrations.executor import MigrationExecutor

    executor = MigrationExecutor(connection)
    plan = executor.migration_plan(executor.loader.graph.leaf_nodes())
    apps = None
    has_ended = threading.Event()

    def keep_writing():
        rng = random.Random(1)
        while not has_ended.wait(0.05):
            if apps:
                write(apps, rng)

    writer = threading.Thread(target=keep_writing)
    writer.start()
    rng = random.Random(2)
    try:
        for migration, _ in plan:
            for attempts_left in reversed(range(5)):
                try:
                    apps = (
                        MigrationExecutor(connection)
                        .migrate([(migration.app_label, migration.name)])
                        .apps
                    )
                    break
                except DatabaseError as error:
                    if not attempts_left or "deadlock" not in str(error):
                        raise
            write(apps, rng)
            print(migration, flush=True)
            sys.stdin.readline()
    finally:
        has_ended.set()
        writer.join()


if __name__ == "__main__":
    main()
