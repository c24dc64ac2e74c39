package io.sluice.sql;

class WarehouseStatementTest extends StatementContract {}
