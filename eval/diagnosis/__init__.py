"""Why an answer is wrong, found by recomputing each link between the note and the answer."""
