ALTER TABLE target ADD is_deleted boolean NOT NULL DEFAULT false;
SELECT merge_history.register('target', key => '{id}', tombstone_column => 'is_deleted');
