#include "caller.h"

#include <string_view>

#include "script.h"

// By the protocol, since SQL's PREPARE does not take CALL.
Caller::Caller(pq::Connection &connection, std::string sql, bool prepared)
    : connection_(connection), sql_(std::move(sql)) {
    if (!prepared) {
        return;
    }
    constexpr Oid int4 = 23;
    connection_.exec("SET plan_cache_mode = force_generic_plan");
    for (const std::string &statement : for_preparing(sql_)) {
        PQsendPrepare(connection_.raw(), std::to_string(++prepared_statements_).c_str(), statement.c_str(), 1, &int4);
        connection_.finish();
    }
}

bool Caller::call(int number) {
    if (prepared_statements_ > 0) {
        return call_prepared(number);
    }
    connection_.send(for_call(sql_, number));
    PQsetSingleRowMode(connection_.raw());  // there may be gigabytes of rows
    return collect();
}

std::string Caller::digest() const { return std::to_string(rows_) + " rows returned, digest " + std::to_string(sum_); }

bool Caller::call_prepared(int number) {
    PGconn *raw = connection_.raw();
    const std::string text = std::to_string(number);
    const char *value = text.c_str();
    PQenterPipelineMode(raw);
    for (int statement = 1; statement <= prepared_statements_; ++statement) {
        PQsendQueryPrepared(raw, std::to_string(statement).c_str(), 1, &value, nullptr, nullptr, 0);
    }
    PQpipelineSync(raw);
    bool finished = true;
    for (int statement = 1; statement <= prepared_statements_; ++statement) {
        finished = collect() && finished;
    }
    const pq::Result sync(PQgetResult(raw));
    if (PQexitPipelineMode(raw) == 0) {
        throw std::runtime_error(PQerrorMessage(raw));
    }
    return finished;
}

bool Caller::collect() {
    std::string error;
    bool finished = true;
    while (PGresult *result = PQgetResult(connection_.raw())) {
        const pq::Result owner(result);
        const char *sqlstate = PQresultErrorField(result, PG_DIAG_SQLSTATE);
        if (PQresultStatus(result) != PGRES_FATAL_ERROR) {
            add_rows(result);
        } else if (sqlstate != nullptr && std::string_view(sqlstate) == "57014") {
            finished = false;
        } else {
            error += PQresultErrorMessage(result);
        }
    }
    if (!error.empty()) {
        throw std::runtime_error(error);
    }
    return finished;
}

void Caller::add_rows(const PGresult *result) {
    for (int row = 0; row < PQntuples(result); ++row, ++rows_) {
        std::size_t hash = 0;
        for (int column = 0; column < PQnfields(result); ++column) {
            const std::string_view value(PQgetvalue(result, row, column), PQgetlength(result, row, column));
            hash = 31 * hash + std::hash<std::string_view>()(value) + PQgetisnull(result, row, column);
        }
        sum_ += hash;
    }
}
