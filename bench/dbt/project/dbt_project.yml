name: bench
profile: bench
flags:
  send_anonymous_usage_stats: false
snapshots:
  +unique_key: id
  +hard_deletes: "{{ env_var('HARD_DELETES') }}"
