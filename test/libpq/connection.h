// A thin libpq wrapper for the test programs and the benchmark. It connects by the PG* variables,
// passes and returns every value as text, and throws on every error.
#pragma once

#include <libpq-fe.h>

#include <array>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

namespace pq {

using Value = std::optional<std::string>;  // empty is SQL NULL
using Params = std::vector<Value>;

class Error : public std::runtime_error {
public:
    Error(const std::string &message, std::string sqlstate)
        : std::runtime_error(message), sqlstate_(std::move(sqlstate)) {}

    // Empty when the error is the client's own, such as a lost connection.
    [[nodiscard]] const std::string &sqlstate() const { return sqlstate_; }

private:
    std::string sqlstate_;
};

class Result {
public:
    explicit Result(PGresult *result) : result_(result, PQclear) {}

    [[nodiscard]] int rows() const { return PQntuples(result_.get()); }
    [[nodiscard]] int columns() const { return PQnfields(result_.get()); }
    [[nodiscard]] bool is_null(int row, int column) const { return PQgetisnull(result_.get(), row, column) != 0; }
    // NULL reads as the empty string.
    [[nodiscard]] std::string text(int row, int column) const {
        if (row >= rows() || column >= columns()) {
            throw std::out_of_range("the result has no such row or column");
        }
        return PQgetvalue(result_.get(), row, column);
    }
    [[nodiscard]] long long number(int row, int column) const { return std::stoll(text(row, column)); }
    // The rows that an INSERT, UPDATE or DELETE wrote.
    [[nodiscard]] long long affected() const { return std::stoll(PQcmdTuples(result_.get())); }

private:
    std::unique_ptr<PGresult, void (*)(PGresult *)> result_;
};

class Connection {
public:
    // An empty name means PGDATABASE.
    explicit Connection(const std::string &database = "") : connection_(nullptr, PQfinish) {
        const std::array<const char *, 2> keywords{"dbname", nullptr};
        const std::array<const char *, 2> values{database.c_str(), nullptr};
        connection_.reset(PQconnectdbParams(keywords.data(), values.data(), 0));
        if (PQstatus(raw()) != CONNECTION_OK) {
            throw Error(PQerrorMessage(raw()), "");
        }
        PQsetNoticeProcessor(raw(), keep_notice, notices_.get());
    }

    // Without parameters `sql` may hold several statements; the result is that of the last.
    Result exec(const std::string &sql, const Params &params = {}) {
        send(sql, params);
        return finish();
    }
    std::string text(const std::string &sql, const Params &params = {}) { return exec(sql, params).text(0, 0); }
    long long number(const std::string &sql, const Params &params = {}) { return exec(sql, params).number(0, 0); }

    // Starts a statement without waiting for it; finish() collects it.
    void send(const std::string &sql, const Params &params = {}) {
        std::vector<const char *> values;
        values.reserve(params.size());
        for (const Value &param : params) {
            values.push_back(param ? param->c_str() : nullptr);
        }
        statement_ = sql;
        const int sent = params.empty() ? PQsendQuery(raw(), sql.c_str())
                                        : PQsendQueryParams(raw(), sql.c_str(), static_cast<int>(values.size()),
                                                            nullptr, values.data(), nullptr, nullptr, 0);
        if (sent == 0) {
            throw Error(describe(PQerrorMessage(raw())), "");
        }
    }
    // Whether finish() would wait.
    [[nodiscard]] bool busy() const { return PQconsumeInput(raw()) != 0 && PQisBusy(raw()) != 0; }
    Result finish() {
        Result last(nullptr);
        std::string message;
        std::string sqlstate;
        while (PGresult *next = PQgetResult(raw())) {
            last = Result(next);
            if (PQresultStatus(next) == PGRES_FATAL_ERROR && message.empty()) {
                const char *code = PQresultErrorField(next, PG_DIAG_SQLSTATE);
                sqlstate = code != nullptr ? code : "";
                message = describe(sqlstate + " " + PQresultErrorMessage(next));
            }
        }
        if (!message.empty()) {
            throw Error(message, sqlstate);
        }
        return last;
    }

    // The INFO, NOTICE and WARNING messages since the last call.
    std::string take_notices() { return std::exchange(*notices_, {}); }

    [[nodiscard]] int backend_pid() const { return PQbackendPID(raw()); }
    [[nodiscard]] int major_version() const { return PQserverVersion(raw()) / 10000; }
    [[nodiscard]] PGconn *raw() const { return connection_.get(); }

private:
    static void keep_notice(void *notices, const char *message) { *static_cast<std::string *>(notices) += message; }
    [[nodiscard]] std::string describe(const std::string &message) const {
        constexpr std::size_t longest_statement = 2000;
        return message + "STATEMENT:  " + statement_.substr(0, longest_statement);
    }

    // On the heap, since libpq keeps its address while the connection moves.
    std::unique_ptr<std::string> notices_ = std::make_unique<std::string>();
    std::unique_ptr<PGconn, void (*)(PGconn *)> connection_;
    std::string statement_;
};

// A string as an SQL constant.
inline std::string literal(const std::string &text) {
    std::string quoted = "'";
    for (const char c : text) {
        quoted.append(c == '\'' ? 2 : 1, c);
    }
    return quoted + "'";
}

// A new database with the extension in it, dropped again with this object. An empty name means
// PGDATABASE, which must be a throwaway one already.
class ScratchDatabase {
public:
    explicit ScratchDatabase(std::string name) : name_(std::move(name)) {
        drop();
        if (!name_.empty()) {
            Connection().exec("CREATE DATABASE " + name_);
        }
        connect().exec("CREATE EXTENSION IF NOT EXISTS merge_history");
    }
    ScratchDatabase(const ScratchDatabase &) = delete;
    ScratchDatabase(ScratchDatabase &&) = delete;
    ScratchDatabase &operator=(const ScratchDatabase &) = delete;
    ScratchDatabase &operator=(ScratchDatabase &&) = delete;
    ~ScratchDatabase() {
        try {
            drop();
        } catch (const std::exception &) {  // NOLINT(bugprone-empty-catch)
            // The server is gone, and the error that is being reported says why.
        }
    }

    [[nodiscard]] Connection connect() const { return Connection(name_); }
    [[nodiscard]] const std::string &name() const { return name_; }

private:
    void drop() const {
        if (!name_.empty()) {
            Connection().exec("DROP DATABASE IF EXISTS " + name_ + " WITH (FORCE)");
        }
    }

    std::string name_;
};

}  // namespace pq
