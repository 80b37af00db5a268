-- A re-ask may ask for the failing fields alone.

-- {"of": the n of the attempt whose record is patched, "fields": [names]}. NULL if the whole record was asked for.
ALTER TABLE winnow_private.attempt ADD COLUMN patch json;
