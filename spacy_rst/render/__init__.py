"""Pictures of trees and of scores."""
