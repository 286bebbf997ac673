"""The gallery's tables, format by format. docs/gallery.md says what each column holds."""

APPLICATION_ID = int.from_bytes(b"PtFc")
FORMAT = 3

SCHEMA = (
    "CREATE TABLE state (revision INTEGER NOT NULL, blanked INTEGER NOT NULL)",
    "INSERT INTO state VALUES (0, 0)",
    "CREATE TABLE people (id INTEGER PRIMARY KEY, key TEXT NOT NULL UNIQUE, name TEXT NOT NULL)",
    "CREATE TABLE faces (id INTEGER PRIMARY KEY, person INTEGER NOT NULL, photo BLOB NOT NULL, source BLOB NOT NULL,"
    " x INTEGER, y INTEGER, w INTEGER, h INTEGER, width INTEGER, height INTEGER)",
    "CREATE INDEX faces_by_person ON faces (person)",
    "CREATE INDEX faces_by_photo ON faces (photo)",
    "CREATE TABLE crops (face INTEGER PRIMARY KEY AUTOINCREMENT, live INTEGER NOT NULL, data BLOB NOT NULL)",
    "CREATE TABLE features (id INTEGER PRIMARY KEY, fingerprint TEXT NOT NULL, key TEXT NOT NULL,"
    " UNIQUE (fingerprint, key))",
    "CREATE TABLE calibrations (key TEXT PRIMARY KEY, json TEXT NOT NULL)",
    f"PRAGMA application_id = {APPLICATION_ID}",
    "PRAGMA user_version = 1",
)
"""Format 1. A new gallery starts as one, and then takes the same steps as an old one."""
MIGRATIONS = {
    2: (
        # Until its first change, a gallery of format 1 is known by its revision, which is as random.
        "CREATE TABLE identity (id INTEGER NOT NULL, archive_revision INTEGER NOT NULL)",
        "INSERT INTO identity SELECT CASE revision WHEN 0 THEN random() ELSE revision END, 0 FROM state",
        "CREATE TABLE files (path BLOB PRIMARY KEY, stamp TEXT NOT NULL, photo INTEGER, error TEXT,"
        " gone INTEGER NOT NULL, missing INTEGER NOT NULL) WITHOUT ROWID",
        "CREATE INDEX files_by_photo ON files (photo, gone)",
        "CREATE TABLE photos (id INTEGER PRIMARY KEY, hash BLOB NOT NULL UNIQUE, orientation INTEGER, error TEXT)",
        "CREATE TABLE found (id INTEGER PRIMARY KEY, photo INTEGER NOT NULL, x INTEGER, y INTEGER, w INTEGER,"
        " h INTEGER, width INTEGER, height INTEGER, first INTEGER, last INTEGER, start REAL, end REAL, confidence REAL,"
        " in_clip INTEGER, state INTEGER NOT NULL, person INTEGER, said INTEGER NOT NULL, tag INTEGER,"
        " template INTEGER)",
        "CREATE INDEX found_by_photo ON found (photo)",
        "CREATE INDEX found_by_person ON found (person) WHERE person IS NOT NULL",
        "CREATE INDEX found_templates ON found (template) WHERE template IS NOT NULL",
        "CREATE TABLE rejections (face INTEGER, person INTEGER, said INTEGER, PRIMARY KEY (face, person))"
        " WITHOUT ROWID",
        "CREATE INDEX rejections_by_person ON rejections (person)",
        "CREATE TABLE earlier (face INTEGER, word INTEGER, about INTEGER, changed INTEGER, person INTEGER,"
        " said INTEGER, state INTEGER, refused INTEGER, PRIMARY KEY (face, word, about, changed)) WITHOUT ROWID",
        "CREATE INDEX earlier_by_person ON earlier (person)",
        "CREATE TABLE tags (face INTEGER, hash INTEGER, path BLOB, PRIMARY KEY (face, hash, path)) WITHOUT ROWID",
        "CREATE TABLE retired (hash INTEGER PRIMARY KEY, person INTEGER)",
        "CREATE TABLE due (person INTEGER PRIMARY KEY)",
        "CREATE TABLE clustering (fingerprint TEXT NOT NULL, faces BLOB NOT NULL)",
        "CREATE TABLE shown (name TEXT PRIMARY KEY, faces BLOB NOT NULL)",
    ),
    3: (
        "CREATE TABLE changes (step INTEGER PRIMARY KEY, person INTEGER, revision INTEGER)",
        "ALTER TABLE files ADD COLUMN inode INTEGER",
    ),
}
"""What makes each format out of the one before. They are run by the first write."""
