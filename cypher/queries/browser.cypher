// == read_login_commands
CALL dbms.clientConfig() YIELD name, value WHERE name = 'browser.post_connect_cmd'
RETURN value;
