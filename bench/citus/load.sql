CALL merge_history.load(:'target', 'source');
