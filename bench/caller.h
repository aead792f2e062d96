// Sends a contender's statements, one round trip and one transaction for each call, and digests the rows returned.
#pragma once

#include <string>

#include "connection.h"

class Caller {
public:
    Caller(pq::Connection &connection, std::string sql, bool prepared);

    // False on a timeout.
    bool call(int number);
    // Of the rows that all calls returned, in whatever order.
    [[nodiscard]] std::string digest() const;

private:
    bool call_prepared(int number);
    bool collect();
    void add_rows(const PGresult *result);

    pq::Connection &connection_;
    std::string sql_;
    int prepared_statements_ = 0;
    long rows_ = 0;
    std::size_t sum_ = 0;
};
