snapshots:
  - name: check_own
    relation: source('public', 'source')
    config: {strategy: check, check_cols: all, meta: {merge_history: false}}
  - name: check_ours
    relation: source('public', 'source')
    config: {strategy: check, check_cols: all}
  - name: timestamp_own
    relation: source('public', 'source')
    config: {strategy: timestamp, updated_at: updated_at, meta: {merge_history: false}}
  - name: timestamp_ours
    relation: source('public', 'source')
    config: {strategy: timestamp, updated_at: updated_at}

sources:
  - name: public
    tables: [{name: source}]
