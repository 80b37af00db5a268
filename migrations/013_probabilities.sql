-- What a model's token probabilities say of each value in its reply.

-- For each path of the reply's record, the natural logarithm of its value's probability. NULL if the endpoint gave none.
ALTER TABLE winnow_private.attempt ADD COLUMN logprobs json;
