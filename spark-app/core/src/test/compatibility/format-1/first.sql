CREATE TABLE "vendors" ("id" INT PRIMARY KEY, "name" VARCHAR(20));
CREATE TABLE "lines" ("id" INT PRIMARY KEY, "vendor_id" INT, "amount" INT, "ordered_on" DATE);
INSERT INTO "vendors" VALUES (1, 'Alba'), (2, 'Bora'), (3, 'Cima');
INSERT INTO "lines" SELECT x, MOD(x, 3) + 1, CASEWHEN(x = 5, -1, 10 * x), DATEADD(DAY, x, DATE '2026-01-01') FROM SYSTEM_RANGE(1, 20);
