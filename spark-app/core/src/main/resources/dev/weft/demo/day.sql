-- A day of business, after the year that the generator played through.
SET @today = (SELECT MAX("received_on") FROM "receipts");

-- Kassel asks for bolts and bearings, and the bolts are ordered at once.
INSERT INTO "requisitions" VALUES (200001, 'DE01', @today, 'Maintenance');
INSERT INTO "orders" VALUES (460001, 1002, @today, 'EUR');
INSERT INTO "requisition_lines" VALUES
  (200001, 10, 40010, 1000, 'ordered', 460001, 0.37, DATEADD(DAY, 10, @today)),
  (200001, 20, 41010, 50, 'open', NULL, NULL, NULL);

-- The five oldest lines of which nothing had come arrive in full.
INSERT INTO "receipts"
  SELECT 600000 + ROW_NUMBER() OVER (ORDER BY "requisition_id", "line_no"),
    "requisition_id", "line_no", @today, "quantity", 0
  FROM "requisition_lines" line
  WHERE "status" = 'ordered' AND NOT EXISTS (
    SELECT 1 FROM "receipts" WHERE "requisition_id" = line."requisition_id" AND "line_no" = line."line_no")
  ORDER BY 1 LIMIT 5;

-- Two fields of a receipt are swapped: 2 bolts came, and 1,000 of them were rejected.
INSERT INTO "receipts" VALUES (600100, 200001, 10, @today, 2, 1000);

-- A receipt was booked by mistake, and a supplier changes its name.
DELETE FROM "receipts" WHERE "receipt_id" = 501000;
UPDATE "suppliers" SET "name" = 'Elmoteka Group' WHERE "supplier_id" = 1011;
