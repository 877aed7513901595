-- Keeps the correct and the gold. roster.sql has the scale of merit.
UPDATE entries SET dropped = 'unsuccessful' WHERE dropped IS NULL AND merit < 3;
