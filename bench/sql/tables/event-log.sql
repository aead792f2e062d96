-- Where a peer notes the events that its versions do not show in full, as it must for late events to come.
CREATE TABLE event_log (id bigint, seen_at timestamptz, lacks_city boolean, lacks_balance boolean, PRIMARY KEY (id, seen_at));
