// Runs examples/upsert_shops as a user would, and checks what it prints and what it leaves in the table.
#include "harness.h"

#include <cstdlib>
#include <fstream>
#include <sstream>

namespace {

std::string contents_of(const std::string &file) {
    std::ostringstream contents;
    contents << std::ifstream(file).rdbuf();
    return contents.str();
}

// Returns whether it succeeded, and what it printed.
std::pair<bool, std::string> run_example(const Round &round, const std::string &input) {
    std::ofstream("upsert_shops.input") << input;
    const std::string command =
        "PGDATABASE=" + round.database.name() + " '" EXAMPLE_PROGRAM "' <upsert_shops.input >upsert_shops.output 2>&1";
    const bool succeeded = std::system(command.c_str()) == 0;
    return {succeeded, contents_of("upsert_shops.output")};
}

// Of 2,000 shops, 1,500 are sent, a third of them with the total that they have. 1,000 new ones come with them.
void upserts_in_batches(Round &round) {
    pq::Connection connection = round.database.connect();
    connection.exec(contents_of(EXAMPLE_SCHEMA));
    connection.exec(
        "INSERT INTO shops (shopid, name, city, rating, opened) SELECT n, 'shop ' || n, 'city ' || n % 9,"
        " n % 50 / 10.0, date '2020-01-01' + n FROM generate_series(1, 2000) n;"
        "CREATE TABLE shops_before AS SELECT xmin AS written_by, * FROM shops");
    Lines input;
    for (int shop = 501; shop <= 3000; ++shop) {
        input.push_back(std::to_string(shop) + " " + std::to_string(shop <= 1000 ? 0 : 3 * shop) + "\n");
    }
    round.random.shuffle(input);

    for (const std::string counts : {"3|1000|1000|500|0", "3|0|0|2500|0"}) {
        const auto [succeeded, output] = run_example(round, join(input, ""));
        expect(succeeded, output);
        expect_same_lines(
            lines_of(connection.exec("SELECT count(*), sum(inserted), sum(updated), sum(unchanged), sum(deleted)"
                                     " FROM string_to_table(rtrim($1, E'\\n'), E'\\n') line,"
                                     " jsonb_populate_record(NULL::merge_history.runs, line::jsonb)",
                                     {output})),
            {counts}, "batches, inserted, updated, unchanged, deleted");
    }
    const auto expect_count = [&](const std::string &rows, int wanted) {
        expect_equal(connection.number("SELECT count(*) FROM " + rows), wanted, rows);
    };
    expect_count("shops WHERE viewtotal = CASE WHEN shopid > 1000 THEN 3 * shopid ELSE 0 END", 3000);
    expect_count("shops JOIN shops_before USING (id, shopid, name, city, rating, opened)", 2000);
    expect_count("shops s JOIN shops_before b ON b.id = s.id AND b.written_by = s.xmin", 1000);
    expect_count("shops WHERE shopid > 2000 AND id BETWEEN 2001 AND 3000 AND name = 'unnamed' AND city IS NULL", 1000);
    expect_equal(connection.number("SELECT last_value FROM shops_id_seq"), 3000, "ids drawn");
}

void reports_failures(Round &round) {
    const auto expect_failure = [&](const std::string &input, const std::string &message) {
        const auto [succeeded, output] = run_example(round, input);
        expect(!succeeded && output.contains(message), "wanted a failure about " + message + ", got " + output);
    };
    expect_failure("1 2\n", "\"shops\" does not exist");
    expect_failure("one two\n", "stopped at a line");
}

}  // namespace

int main(int argc, char **argv) {
    return run_cases(argc, argv, "upsert_example",
                     {{"upserts_in_batches", upserts_in_batches}, {"reports_failures", reports_failures}});
}
