"""The tables. A released migration is never edited: a change is a new entry, and its position is the version."""

APPLICATION_ID = 0x66746167  # "ftag"

_FIRST = """
CREATE TABLE state (name TEXT PRIMARY KEY, value NOT NULL) WITHOUT ROWID;
INSERT INTO state VALUES
    ('identity', lower(hex(randomblob(16)))), ('revision', 1), ('material', 1), ('settings', '{}'), ('overlap', 0.0);

-- Spans refer to labels by id, so renaming or merging rewrites no answer.
CREATE TABLE labels (
    id INTEGER PRIMARY KEY, name TEXT NOT NULL, guidance TEXT NOT NULL DEFAULT '',
    merged_into INTEGER REFERENCES labels
);
CREATE TABLE people (name TEXT PRIMARY KEY, secret_digest BLOB UNIQUE);

-- `program` holds the spans that a program had put on the input.
CREATE TABLE documents (
    id INTEGER PRIMARY KEY, length INTEGER NOT NULL, digest BLOB NOT NULL, outside_id TEXT,
    meta TEXT NOT NULL, program TEXT
);
CREATE INDEX documents_by_digest ON documents (digest, outside_id);

-- A document's text is its passages joined. `lot` is a seeded random number, for sampling.
CREATE TABLE passages (
    id INTEGER PRIMARY KEY, document INTEGER NOT NULL REFERENCES documents,
    start INTEGER NOT NULL, stop INTEGER NOT NULL, words INTEGER NOT NULL, lot INTEGER NOT NULL,
    digest BLOB NOT NULL, text TEXT NOT NULL, tokens BLOB, sentence_ends BLOB
);
CREATE INDEX passages_by_place ON passages (document, start);
CREATE INDEX passages_by_lot ON passages (lot, words, digest, document);

CREATE TABLE test_sample (passage INTEGER PRIMARY KEY REFERENCES passages, digest BLOB NOT NULL UNIQUE);
CREATE VIEW training_passages AS SELECT * FROM passages WHERE digest NOT IN (SELECT digest FROM test_sample);

-- One thing that a person did, and the unit of undoing. Nothing in this log is ever deleted.
CREATE TABLE actions (
    id INTEGER PRIMARY KEY, kind TEXT NOT NULL, person TEXT NOT NULL REFERENCES people, time REAL NOT NULL,
    key TEXT, undone REAL
);
CREATE INDEX actions_by_key ON actions (key) WHERE key IS NOT NULL;

-- `spans` is null for a skip. Only `blind` answers, given with no suggestions in sight, label the test sample.
CREATE TABLE answers (
    id INTEGER PRIMARY KEY, action INTEGER NOT NULL REFERENCES actions,
    document INTEGER NOT NULL REFERENCES documents, start INTEGER NOT NULL, stop INTEGER NOT NULL,
    words INTEGER NOT NULL, ranges TEXT NOT NULL, spans TEXT, blind INTEGER NOT NULL
);
CREATE INDEX answers_by_place ON answers (document, start, stop);
CREATE INDEX answers_by_action ON answers (action);
CREATE VIEW standing_answers AS
    SELECT answers.*, kind, person, time FROM answers JOIN actions ON actions.id = action WHERE undone IS NULL;

-- A null `label` says "not an entity". A term that is not `listed` was looked at and left off the list.
CREATE TABLE terms (
    id INTEGER PRIMARY KEY, action INTEGER NOT NULL REFERENCES actions, text TEXT NOT NULL,
    label INTEGER REFERENCES labels, outside_id TEXT, regex INTEGER NOT NULL, always INTEGER NOT NULL,
    listed INTEGER NOT NULL
);
CREATE INDEX terms_by_action ON terms (action);

-- The tables below can be rebuilt.
CREATE TABLE queue (
    id INTEGER PRIMARY KEY, document INTEGER NOT NULL, start INTEGER NOT NULL, stop INTEGER NOT NULL,
    spans TEXT NOT NULL, second_opinion INTEGER NOT NULL DEFAULT 0
);
CREATE TABLE assignments (
    id INTEGER PRIMARY KEY, person TEXT NOT NULL, expires REAL NOT NULL, action INTEGER, test INTEGER NOT NULL,
    document INTEGER NOT NULL, start INTEGER NOT NULL, stop INTEGER NOT NULL, spans TEXT NOT NULL
);
CREATE INDEX assignments_by_action ON assignments (action);
CREATE TABLE term_queue (
    id INTEGER PRIMARY KEY, text TEXT NOT NULL, label INTEGER NOT NULL, score REAL NOT NULL,
    count INTEGER NOT NULL, places TEXT NOT NULL
);
CREATE TABLE doubts (answer INTEGER PRIMARY KEY, doubt REAL NOT NULL, spans TEXT NOT NULL);
CREATE TABLE models (
    version INTEGER PRIMARY KEY AUTOINCREMENT, folder TEXT NOT NULL, revision INTEGER NOT NULL,
    draft INTEGER NOT NULL, time REAL NOT NULL
);

-- Predictions rather than scores, so that every point is scored on all the test text labelled by now.
CREATE TABLE curve (words INTEGER PRIMARY KEY, predictions TEXT NOT NULL);
"""

_SECOND = """
-- Text or a term list that was added in one step, and can be removed in one.
CREATE TABLE uploads (
    id INTEGER PRIMARY KEY AUTOINCREMENT, name TEXT NOT NULL, person TEXT NOT NULL, time REAL NOT NULL
);
ALTER TABLE documents ADD COLUMN upload INTEGER;
CREATE INDEX documents_by_upload ON documents (upload);
ALTER TABLE actions ADD COLUMN upload INTEGER;
CREATE INDEX actions_by_upload ON actions (upload) WHERE upload IS NOT NULL;
INSERT INTO uploads SELECT id, 'terms ' || id, person, time FROM actions WHERE kind = 'term list';
UPDATE actions SET upload = id WHERE kind = 'term list';
INSERT INTO uploads SELECT NULL, 'earlier text', 'owner', coalesce((SELECT min(time) FROM actions), strftime('%s'))
    FROM documents LIMIT 1;
UPDATE documents SET upload = (SELECT max(id) FROM uploads);

-- `note` says what a rename or merge did. An action that a later one `replaced_by` stands again if that is undone.
ALTER TABLE actions ADD COLUMN note TEXT NOT NULL DEFAULT '';
ALTER TABLE actions ADD COLUMN replaced_by INTEGER;
ALTER TABLE labels ADD COLUMN merged_by INTEGER;

-- `places` are the occurrences on which a string was decided.
ALTER TABLE terms ADD COLUMN cased INTEGER NOT NULL DEFAULT 0;
ALTER TABLE terms ADD COLUMN places TEXT NOT NULL DEFAULT '[]';
UPDATE terms SET places = (
    SELECT json_group_array(json_array(document, start, stop)) FROM answers WHERE answers.action = terms.action
);

-- A decision made in format 1 `clears` the list of its string, in any capitals, before it adds its own row.
ALTER TABLE terms ADD COLUMN clears INTEGER NOT NULL DEFAULT 0;
UPDATE terms SET clears = 1 WHERE action IN (SELECT id FROM actions WHERE kind = 'term decision');

-- A language model's answers are in the log too: as the kind 'model' to train on, and as 'model test' to be scored.
DROP VIEW standing_answers;
CREATE VIEW all_answers AS
    SELECT answers.*, kind, person, time, key FROM answers JOIN actions ON actions.id = action WHERE undone IS NULL;
CREATE VIEW standing_answers AS SELECT * FROM all_answers WHERE kind NOT IN ('model', 'model test');

-- A model's spans on the test sample, and how many words people had judged and language models had read for it.
ALTER TABLE models ADD COLUMN words INTEGER;
ALTER TABLE models ADD COLUMN words_read INTEGER;
ALTER TABLE models ADD COLUMN predictions TEXT;

-- What each tagger that `train` made of the project finds in the test sample, so that it cannot come back as labels.
CREATE TABLE trained (predictions TEXT PRIMARY KEY) WITHOUT ROWID;

-- `erased` counts the `removals` that have left no trace in the folder. Ids up to the `last_` ones are never reused.
INSERT INTO state VALUES ('removals', 0), ('erased', 0), ('last_of_documents', 0), ('last_of_answers', 0),
    ('sampled_through', (SELECT coalesce(max(id), 0) FROM documents));
"""

MIGRATIONS = [_FIRST, _SECOND]
