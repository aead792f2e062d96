// Upserts one column of a wide table in batches, as MySQL's INSERT ... ON DUPLICATE KEY UPDATE does. A shop that
// exists keeps its id and its other columns, a new one takes their defaults, and no id is used up for nothing.
//
//   psql -f upsert_shops.sql
//   c++ -std=c++23 upsert_shops.cpp -I"$(pg_config --includedir)" -lpq -o upsert_shops
//   printf '7 1200\n8 35\n' | ./upsert_shops
//
// It reads lines of "shopid viewtotal", connects by the PG* environment variables, and prints each batch's counts.
#include <libpq-fe.h>

#include <array>
#include <cstdlib>
#include <iostream>
#include <memory>
#include <string>

namespace {

constexpr int batch_size = 1000;

// The inner $1 and $2 are the elements of `params`; the outer ones are this statement's own parameters.
// A shop that comes twice in a batch takes its last total.
constexpr const char *upsert = R"(
    CALL merge_history.load('shops',
        'SELECT * FROM unnest($1::bigint[], $2::bigint[]) AS batch (shopid, viewtotal)',
        params => ARRAY[$1, $2], duplicates => 'last'))";

// A column each, as the elements of an array: "7,8".
struct Batch {
    std::string shopids;
    std::string viewtotals;
};

Batch read_batch(std::istream &input) {
    Batch batch;
    long long shopid = 0;
    long long viewtotal = 0;
    for (int row = 0; row < batch_size && input >> shopid >> viewtotal; ++row) {
        const char *separator = row > 0 ? "," : "";
        batch.shopids += separator + std::to_string(shopid);
        batch.viewtotals += separator + std::to_string(viewtotal);
    }
    return batch;
}

// One round trip and one transaction: all of the batch goes in, or none.
bool load_batch(PGconn *connection, const Batch &batch) {
    const std::string shopids = "{" + batch.shopids + "}";
    const std::string viewtotals = "{" + batch.viewtotals + "}";
    const std::array<const char *, 2> values{shopids.c_str(), viewtotals.c_str()};
    const std::unique_ptr<PGresult, decltype(&PQclear)> result(
        PQexecParams(connection, upsert, values.size(), nullptr, values.data(), nullptr, nullptr, 0), PQclear);
    if (PQresultStatus(result.get()) != PGRES_TUPLES_OK) {
        return false;
    }
    std::cout << PQgetvalue(result.get(), 0, 0) << '\n';
    return true;
}

}  // namespace

int main() {
    const std::unique_ptr<PGconn, decltype(&PQfinish)> connection(PQconnectdb(""), PQfinish);
    bool ok = PQstatus(connection.get()) == CONNECTION_OK;
    while (ok && std::cin) {
        const Batch batch = read_batch(std::cin);
        ok = batch.shopids.empty() || load_batch(connection.get(), batch);
    }
    if (!ok) {
        std::cerr << PQerrorMessage(connection.get());
        return EXIT_FAILURE;
    }
    if (!std::cin.eof()) {
        std::cerr << "stopped at a line that is not \"shopid viewtotal\"\n";
        return EXIT_FAILURE;
    }
    return EXIT_SUCCESS;
}
