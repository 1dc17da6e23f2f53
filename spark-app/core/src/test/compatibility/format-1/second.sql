UPDATE "lines" SET "amount" = 33 WHERE "id" = 3;
DELETE FROM "lines" WHERE "id" = 4;
INSERT INTO "lines" VALUES (21, 2, 210, DATE '2026-02-02');
