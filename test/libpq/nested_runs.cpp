// A run called from a trigger or from another run's source works on another table, and is refused on the same one.
#include "harness.h"

namespace {

const char *const load_three =
    "CALL merge_history.load('outer_table', 'SELECT id, 10 * id AS amount"
    " FROM generate_series(1, 3) id')";

// copy_row() is a row trigger that loads its row into the table named by its argument.
pq::Connection set_up(Round &round) {
    pq::Connection connection = round.database.connect();
    connection.exec(R"(
        CREATE TABLE outer_table (id integer, amount integer);
        CREATE TABLE inner_table (id integer, amount integer);
        SELECT merge_history.register('outer_table', key => '{id}'), merge_history.register('inner_table', key => '{id}');
        CREATE FUNCTION copy_to(target regclass, id integer, amount integer) RETURNS boolean LANGUAGE plpgsql AS $$
        BEGIN
            PERFORM merge_history.merge(target, 'SELECT $1::integer AS id, $2::integer AS amount',
                                        missing => 'keep', params => ARRAY[id, amount]::text[]);
            RETURN true;
        END $$;
        CREATE FUNCTION copy_row() RETURNS trigger LANGUAGE plpgsql AS $$
        BEGIN
            PERFORM copy_to(TG_ARGV[0], NEW.id, NEW.amount);
            RETURN NEW;
        END $$)");
    return connection;
}

void expect_current(pq::Connection &connection, const std::string &table, const Lines &rows) {
    expect_same_lines(lines_of(connection.exec("SELECT id, amount FROM " + table + " WHERE is_current")), rows, table);
    expect_sound_history(connection, table);
    expect_equal(connection.take_notices(), "", "warnings");
}

void add_trigger(pq::Connection &connection, const std::string &timing, const std::string &table,
                 const std::string &destination) {
    connection.exec("CREATE TRIGGER copy " + timing + " INSERT ON " + table +
                    " FOR EACH ROW EXECUTE FUNCTION copy_row('" + destination + "')");
}

void from_an_ordinary_trigger(Round &round) {
    pq::Connection connection = set_up(round);
    connection.exec("CREATE TABLE inbox (id integer, amount integer)");
    add_trigger(connection, "AFTER", "inbox", "inner_table");
    connection.exec("INSERT INTO inbox VALUES (1, 10), (2, 20), (1, 11)");
    expect_current(connection, "inner_table", {"1|11", "2|20"});
    expect_same_lines(lines_of(connection.exec("SELECT id, run_id FROM inner_table")), {"1|1", "2|2", "1|3"}, "runs");
}

void from_the_targets_trigger(Round &round, const std::string &timing) {
    pq::Connection connection = set_up(round);
    add_trigger(connection, timing, "outer_table", "inner_table");
    connection.exec(load_three);
    expect_current(connection, "outer_table", {"1|10", "2|20", "3|30"});
    expect_current(connection, "inner_table", {"1|10", "2|20", "3|30"});
}

void back_into_the_target(Round &round, const std::string &timing) {
    pq::Connection connection = set_up(round);
    add_trigger(connection, timing, "outer_table", "outer_table");
    expect_equal(sqlstate_of([&] { connection.exec(load_three); }), "55006", "a trigger that loads its own table");

    connection.exec("DROP TRIGGER copy ON outer_table");
    add_trigger(connection, timing, "outer_table", "inner_table");
    add_trigger(connection, timing, "inner_table", "outer_table");
    expect_equal(sqlstate_of([&] { connection.exec(load_three); }), "55006", "a cycle of two tables");
    expect_current(connection, "outer_table", {});

    // The refusals have left neither table marked as busy.
    connection.exec("DROP TRIGGER copy ON inner_table");
    connection.exec(load_three);
    expect_current(connection, "inner_table", {"1|10", "2|20", "3|30"});
}

void repair_inside_a_run(Round &round) {
    pq::Connection connection = set_up(round);
    connection.exec(load_three);
    for (const std::string call :
         {"undo('outer_table', 1)", R"(erase('outer_table', '{"id": 1}'))", "prune('outer_table', now())"}) {
        const std::string source = "SELECT 1 AS id, merge_history." + call + " AS amount";
        expect_equal(sqlstate_of([&] { connection.exec("CALL merge_history.load('outer_table', $1)", {source}); }),
                     "55006", call);
    }
    expect_current(connection, "outer_table", {"1|10", "2|20", "3|30"});
}

// The outer run is still running after the inner one has failed, so the second attempt is refused too.
void inner_failure_is_caught(Round &round) {
    pq::Connection connection = set_up(round);
    connection.exec(R"(
        CREATE FUNCTION try_to_copy() RETURNS trigger LANGUAGE plpgsql AS $$
        BEGIN
            FOR attempt IN 1..2 LOOP
                BEGIN
                    PERFORM copy_to('outer_table', -NEW.id, 0);
                EXCEPTION WHEN object_in_use THEN NULL;
                END;
            END LOOP;
            BEGIN
                PERFORM copy_to('inner_table', NEW.id, NEW.amount);
            EXCEPTION WHEN check_violation THEN NULL;
            END;
            RETURN NEW;
        END $$;
        CREATE TRIGGER copy BEFORE INSERT ON outer_table FOR EACH ROW EXECUTE FUNCTION try_to_copy();
        ALTER TABLE inner_table ADD CHECK (id <> 2))");
    connection.exec(load_three);
    expect_current(connection, "outer_table", {"1|10", "2|20", "3|30"});
    expect_current(connection, "inner_table", {"1|10", "3|30"});
}

// Both runs spill, and the inner one starts when the outer one has its files open.
void from_a_source(Round &round) {
    pq::Connection connection = set_up(round);
    connection.exec(R"(
        SET maintenance_work_mem = '1MB';
        CALL merge_history.load('outer_table', $source$
            SELECT id, 0 AS amount FROM generate_series(-60000, -1) id
            UNION ALL
            SELECT (key ->> 'id')::integer, (new_row ->> 'amount')::integer
            FROM merge_history.merge('inner_table', 'SELECT id, id % 7 AS amount FROM generate_series(1, 60000) id')
            $source$))");
    expect_same_lines(lines_of(connection.exec("SELECT count(*), count(i.id) FROM outer_table o"
                                               " LEFT JOIN inner_table i USING (id, amount)")),
                      {"120000|60000"}, "rows of the outer run, and those from the inner one");
    expect_sound_storage(connection);
}

void from_its_own_source(Round &round) {
    pq::Connection connection = set_up(round);
    for (const std::string arguments :
         {"$$SELECT 1 AS id WHERE copy_to('outer_table', 2, 2)$$",
          "'SELECT 1 AS id', missing => 'keep', delete_when => $$copy_to('outer_table', id, 2)$$"}) {
        expect_equal(sqlstate_of([&] { connection.exec("CALL merge_history.load('outer_table', " + arguments + ")"); }),
                     "55006", arguments);
    }
    connection.exec(load_three);
    expect_current(connection, "outer_table", {"1|10", "2|20", "3|30"});
}

}  // namespace

int main(int argc, char **argv) {
    return run_cases(argc, argv, "nested_runs",
                     {{"from_an_ordinary_trigger", from_an_ordinary_trigger},
                      {"from_a_before_trigger", [](Round &round) { from_the_targets_trigger(round, "BEFORE"); }},
                      {"from_an_after_trigger", [](Round &round) { from_the_targets_trigger(round, "AFTER"); }},
                      {"back_from_a_before_trigger", [](Round &round) { back_into_the_target(round, "BEFORE"); }},
                      {"back_from_an_after_trigger", [](Round &round) { back_into_the_target(round, "AFTER"); }},
                      {"repair_inside_a_run", repair_inside_a_run},
                      {"inner_failure_is_caught", inner_failure_is_caught},
                      {"from_a_source", from_a_source},
                      {"from_its_own_source", from_its_own_source}});
}
