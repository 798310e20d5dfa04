"""Reading and writing graphs in Neo4j, through its official driver."""
