"""The JAIST systems (Shirai and Nakamura 2010) and their successor. No database."""
