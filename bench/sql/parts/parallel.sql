SET LOCAL parallel_setup_cost = 0;
SET LOCAL parallel_tuple_cost = 0;
