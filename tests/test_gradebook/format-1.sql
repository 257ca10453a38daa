-- A gradebook of format 1. Every later Mendlab must open it, so never regenerate it.
BEGIN TRANSACTION;
CREATE TABLE adjustments (
    number INTEGER PRIMARY KEY, kind TEXT NOT NULL, student TEXT NOT NULL, exercise TEXT NOT NULL, value TEXT NOT NULL,
    reason TEXT NOT NULL, work TEXT NOT NULL, made TEXT NOT NULL, undone TEXT NOT NULL DEFAULT ''
);
INSERT INTO "adjustments" VALUES(1,'due','','','2026-03-02 17:00:00','','','2027-01-02T18:09:28+00:00','');
INSERT INTO "adjustments" VALUES(2,'penalty','','','10%/day','','','2027-01-02T18:09:28+00:00','');
INSERT INTO "adjustments" VALUES(3,'override','s002','metrics','6','An appeal.','','2027-01-02T18:09:28+00:00','');
INSERT INTO "adjustments" VALUES(4,'file','s002','metrics','a.py','','','2027-01-02T18:09:28+00:00','');
INSERT INTO "adjustments" VALUES(5,'extension','s001','','+2 days','','','2027-01-02T18:09:28+00:00','2027-01-02T18:09:28+00:00');
CREATE TABLE results (
    student TEXT NOT NULL, exercise TEXT NOT NULL, digest TEXT NOT NULL, work TEXT NOT NULL, version TEXT NOT NULL,
    receipt TEXT NOT NULL, summary TEXT NOT NULL, result TEXT NOT NULL, PRIMARY KEY (student, exercise)
);
INSERT INTO "results" VALUES('s001','metrics','one','2d0de73cf02c85a7','77e5a9ed1a5c8105','{"entry":"s001.py","lms":"blackboard","submitted":"2026-03-03T18:00:00","attempt":"attempt 2 of 2"}','{"status":"graded","max_score":10.0,"title":"Metrics","tasks":[{"name":"counts","points":1,"verdict":"passed","given":true},{"name":"accuracy","points":1,"verdict":"passed"},{"name":"recall","points":1,"verdict":"wrong"}],"findings":["recall-is-precision"],"flags":["A flag."],"confinement":"landlock"}','{"student":"s001","exercise":"metrics","status":"graded","max_score":10.0,"title":"Metrics","tasks":[{"name":"counts","points":1,"verdict":"passed","given":true},{"name":"accuracy","points":1,"verdict":"passed"},{"name":"recall","points":1,"verdict":"wrong"}],"hidden":[{"task":"recall","title":"It divides rightly.","verdict":"wrong","hint":"A hint.","detail":{"id":"test_recall","got":"1.0","expected":"0.5"}}],"public":[{"task":"recall","title":"An example.","verdict":"raised","error":"ValueError","place":{"file":"metrics.py","cell":0,"line":1,"text":"x = 1"}}],"skipped":[{"place":{"file":"metrics.py","cell":0,"line":1,"text":"x = 1"},"error":"NameError","message":"no y","defines":["x"]}],"findings":[{"label":"recall-is-precision","message":"This is precision.","tasks":["recall"],"place":{"file":"metrics.py","cell":0,"line":1,"text":"x = 1"}}],"code":[{"file":"metrics.py","number":0,"text":"x = 1"}],"handout":"x = 0","confinement":"landlock","flags":["A flag."]}');
INSERT INTO "results" VALUES('s002','metrics','two','','f668e2913d51345f','{}','{"status":"needs-review","max_score":10.0,"reason":"Two files.","candidates":["a.py","b.py"]}','{"student":"s002","exercise":"metrics","status":"needs-review","max_score":10.0,"reason":"Two files.","candidates":["a.py","b.py"]}');
CREATE TABLE settings (key TEXT PRIMARY KEY, value TEXT NOT NULL);
INSERT INTO "settings" VALUES('example','kept');
CREATE TABLE students (
    id TEXT PRIMARY KEY, name TEXT NOT NULL, aliases TEXT NOT NULL,
    page TEXT NOT NULL, folded_page TEXT NOT NULL UNIQUE, stamp TEXT NOT NULL DEFAULT ''
);
INSERT INTO "students" VALUES('s001','Sample One','["1001"]','s001','s001','');
INSERT INTO "students" VALUES('s002','','[]','s002','s002','');
COMMIT;
PRAGMA user_version = 1;
