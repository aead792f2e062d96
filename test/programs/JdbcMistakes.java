import java.sql.*;

/** The calls that docs/programs.md warns of fail as it says. */
public class JdbcMistakes {
    interface Call {
        void with(PreparedStatement statement) throws SQLException;
    }

    static void expect(String sqlState, PreparedStatement statement, Call call) {
        try (statement) {
            statement.setString(1, "[{\"id\": 1}]");
            call.with(statement);
        } catch (SQLException error) {
            if (sqlState.equals(error.getSQLState())) return;
            throw new AssertionError("expected " + sqlState + ", not " + error.getSQLState(), error);
        }
        throw new AssertionError("expected " + sqlState);
    }

    public static void main(String[] arguments) throws SQLException {
        String load = "merge_history.load('customer', rows => ?::jsonb)";
        try (Connection connection = DriverManager.getConnection(System.getenv("JDBC_URL"))) {
            expect("42809", connection.prepareCall("{call " + load + "}"), PreparedStatement::execute);
            expect("42883", connection.prepareStatement("CALL " + load.replace("::jsonb", "")), PreparedStatement::execute);
            expect("0100E", connection.prepareStatement("CALL " + load), PreparedStatement::executeUpdate);
            if (!connection.createStatement().executeQuery("SELECT 1 FROM customer").next())
                throw new AssertionError("executeUpdate made no run");
        }
    }
}
