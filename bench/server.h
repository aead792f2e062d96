// The benchmark's hold on the server: its settings, and the databases from which trials are copied.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "cases.h"

// Restarts the throwaway server if the case needs other settings than it has.
void configure_server(const Case &c, long rows);

// Creates `database` anew with the tables of the case.
void build_tables(const Case &c, const std::string &database);

// Runs `sql`, then leaves every table frozen and analyzed, and nothing for a checkpoint to write.
void run_setup(const std::string &database, const std::string &sql);

// Runs the case's `recent` steps, and leaves nothing for a checkpoint to write.
void run_recent_steps(const Case &c, const std::string &database);

// Keeps a template database for each distinct beginning of a setup, so that no data is generated twice.
class Templates {
public:
    // Replaces `database` with a file copy of the case's tables: the same bytes for every trial, with no dead rows.
    void copy(const Case &c, const std::string &database);
    void keep_only_for(const std::vector<Case> &cases);

private:
    std::map<std::string, std::string> by_setup_;
    int built_ = 0;
};
