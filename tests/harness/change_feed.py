"""A changing table that needs no server: a watched folder of debezium-json files."""
import json
import random
from collections.abc import Iterable, Sequence
from pathlib import Path

from scenario_database import Database, Options, items, table_ddl

Item = Sequence[object]
COLUMNS = ("id", "grp", "qty", "note")


class ChangeFeed:
    """Publishes changes to an items table, and keeps table `items` of `mirror` equal to their sum."""

    def __init__(self, folder: Path, mirror: Database) -> None:
        self._folder, self._mirror = folder / "feed", mirror
        self._folder.mkdir()
        self._files = 0
        self.rows: dict[object, Item] = {}
        mirror.create_items()

    def declare(self, columns: str = items(), options: Options | None = None) -> str:
        watched = {"connector": "filesystem", "path": self._folder, "format": "debezium-json",
                   "source.monitor-interval": "10ms"}
        return table_ddl("src", columns, {**watched, **(options or {})})

    def _event(self, key: object, after: Item | None) -> str:
        before = self.rows.pop(key, None)
        if after:
            self.rows[after[0]] = after
        images = {name: row and dict(zip(COLUMNS, row, strict=True))
                  for name, row in (("before", before), ("after", after))}
        return json.dumps({"op": "c" if not before else "u" if after else "d", **images}) + "\n"

    def publish(self, changes: Iterable[tuple[object, Item | None]]) -> None:
        """Each change gives a key's new row, which may have another key, or None to delete it."""
        hidden = self._folder / ".next"
        hidden.write_text("".join(self._event(key, after) for key, after in changes))
        self._files += 1
        hidden.rename(self._folder / f"{self._files:06}.json")
        self._mirror.run("DELETE FROM items")
        self._mirror.insert("items", self.rows.values())

    def put(self, *rows: Item) -> None:
        self.publish((row[0], row) for row in rows)

    def delete(self, *keys: object) -> None:
        self.publish((key, None) for key in keys)

    def churn(self, dice: random.Random, count: int, keys: int) -> None:
        """Publishes random inserts, updates, changes of key and deletes."""
        def change() -> tuple[object, Item | None]:
            key, other = dice.randrange(keys), dice.randrange(keys)
            if key in self.rows and dice.random() < 0.3:
                return key, None
            moves = key in self.rows and other not in self.rows and dice.random() < 0.3
            qty = dice.choice([None, dice.randrange(-50, 50)])
            return key, (other if moves else key, dice.randrange(8), qty, dice.choice([None, "", "a", "b", "é"]))

        self.publish(change() for _ in range(count))
