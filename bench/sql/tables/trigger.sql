CREATE FUNCTION check_status() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    ASSERT NEW.status >= 0;
    RETURN NEW;
END $$;
CREATE TRIGGER check_status BEFORE INSERT OR UPDATE ON target FOR EACH ROW EXECUTE FUNCTION check_status();
